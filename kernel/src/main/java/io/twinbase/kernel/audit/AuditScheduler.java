package io.twinbase.kernel.audit;

import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.MissedChangeDetector;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.AuditState;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.spi.StoreCapabilities;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * Decides when each {@link AuditScanner} runs. A change feed can miss changes for unforeseen
 * reasons, so every store is compared with the ledger repeatedly, in short time slices between the
 * turns of live work.
 */
public final class AuditScheduler {
  private static final Duration PASS_INTERVAL = StoreCapabilities.DEFAULT.auditInterval();
  private static final Duration BACKGROUND_SLICE = Duration.ofMillis(5);
  // Resting 49 times as long as a slice took keeps the audit to 2% of the time.
  private static final int REST_FACTOR = 49;
  private static final Duration MAX_REST = Duration.ofHours(1);
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final Duration BACKLOG_AGE = Duration.ofSeconds(1);
  private static final Duration SYNC_SLICE = Duration.ofMillis(100);
  private static final Duration SYNC_BUDGET = Duration.ofSeconds(1);
  private static final int SMALL_DATABASE = 10_000;
  // This covers two sides, each read by the ledger's keys and by the store's, in an unfinished pass
  // and then a whole pass.
  private static final int SMALL_DATABASE_KEYS = 8 * SMALL_DATABASE;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MissedChangeDetector detector;
  // The scanner at the head has waited longest.
  private final Deque<AuditScanner> scanners = new ArrayDeque<>();
  private Instant nextSlice = Instant.EPOCH;
  private long keysVisited;

  public AuditScheduler(
      Ledger ledger,
      Scheduler scheduler,
      ChangeCapture capture,
      MissedChangeDetector detector,
      PartitionKeyFilter keyFilter,
      List<MappingSide> sides) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.detector = detector;
    sides.stream()
        .map(
            mappingSide ->
                new AuditScanner(mappingSide, ledger, scheduler, keyFilter, capture, detector))
        .sorted(
            Comparator.comparing(
                scanner -> scanner.state().lastPassAt(),
                Comparator.nullsFirst(Comparator.naturalOrder())))
        .forEach(scanners::add);
  }

  /** Takes one slice of the background audit, if the audit has rested for long enough. */
  public void workWhenDue(Predicate<RunningMapping> onDuty) {
    Instant began = scheduler.now();
    // A longer rest comes from a frozen process, or from a clock that was set back.
    if (began.isBefore(nextSlice) && began.plus(MAX_REST).isAfter(nextSlice)) {
      return;
    }
    Predicate<AuditScanner> due =
        scanner ->
            isOpenToAudit(scanner.mappingSide, onDuty)
                && isDue(scanner, began.minus(PASS_INTERVAL))
                && hasRestedFromRepair(scanner, began)
                && !hasBacklog(scanner.mappingSide, began);
    if (takeSlice(due, BACKGROUND_SLICE)) {
      ledger.commit();
      Instant ended = scheduler.now();
      nextSlice = ended.plus(Duration.between(began, ended).multipliedBy(REST_FACTOR));
    } else {
      nextSlice = began.plus(POLL_INTERVAL);
    }
  }

  /**
   * Audits for about a second, or until every side has had a whole pass. A small database gets its
   * whole pass even if a slow store makes that take longer. {@code turn} does the live work.
   */
  public void workNow(Predicate<RunningMapping> onDuty, Runnable turn) {
    Instant began = scheduler.now();
    Predicate<AuditScanner> due =
        scanner -> isOpenToAudit(scanner.mappingSide, onDuty) && isDue(scanner, began);
    long maxKeys = keysVisited + (countRecords() <= SMALL_DATABASE ? SMALL_DATABASE_KEYS : 0);
    Duration spent = Duration.ZERO;
    while (scanners.stream().anyMatch(due)
        && (spent.compareTo(SYNC_BUDGET) < 0 || keysVisited < maxKeys)) {
      Instant sliceBegan = scheduler.now();
      if (takeSlice(due, SYNC_SLICE)) {
        spent = spent.plus(Duration.between(sliceBegan, scheduler.now()));
      }
      turn.run();
    }
  }

  private long countRecords() {
    return scanners.stream()
        .map(scanner -> scanner.mappingSide.running().id())
        .distinct()
        .mapToLong(ledger.recordCounts()::of)
        .sum();
  }

  /** Lets the scanners compare a page each in turn, and returns whether any had work. */
  private boolean takeSlice(Predicate<AuditScanner> due, Duration length) {
    Instant end = scheduler.now().plus(length);
    boolean worked = false;
    for (int passedOver = 0; passedOver < scanners.size(); passedOver++) {
      AuditScanner scanner = scanners.remove();
      scanners.add(scanner);
      if (due.test(scanner) && !detector.isBusy(scanner.mappingSide)) {
        keysVisited += scanner.advance(length);
        worked = true;
        passedOver = -1;
        if (!scheduler.now().isBefore(end)) {
          break;
        }
      }
    }
    return worked;
  }

  /**
   * Whether a side may be audited now. A copy, a fill or a restore compares every record itself.
   */
  private boolean isOpenToAudit(MappingSide mappingSide, Predicate<RunningMapping> onDuty) {
    RunningMapping running = mappingSide.running();
    return running.isActive()
        && onDuty.test(running)
        && running.state().task() == MappingStateTable.Task.FOLLOW
        && !running.isBackingOff(scheduler.now());
  }

  /** Whether a pass is under way, or none has begun since {@code cutoff}. */
  private boolean isDue(AuditScanner scanner, Instant cutoff) {
    AuditState state = scanner.state();
    Instant now = scheduler.now();
    Instant beganAt = state.beganAt();
    Duration interval = scanner.mappingSide.policy().auditInterval();
    boolean rare = interval.compareTo(PASS_INTERVAL) > 0;
    if (beganAt == null && rare) {
      // The initial copy has just read every record, so the first pass can wait for its interval.
      ledger.audits().update(scanner.mappingSide.id(), none -> none.beginning(now).at(null));
      return false;
    }
    // A pass that began in the future shows that the clock was set back.
    return state.pass() != null
        || beganAt == null
        || beganAt.isBefore(rare ? now.minus(interval) : cutoff)
        || beganAt.isAfter(now);
  }

  /**
   * Whether enough time has passed since the last repair. A store that keeps missing changes must
   * not be scanned all the time.
   */
  private boolean hasRestedFromRepair(AuditScanner scanner, Instant now) {
    Instant repairedAt = scanner.state().lastPassAt();
    Duration rest = detector.lastScanDuration(scanner.mappingSide).multipliedBy(REST_FACTOR);
    return repairedAt == null || Duration.between(repairedAt, now).abs().compareTo(rest) >= 0;
  }

  private boolean hasBacklog(MappingSide mappingSide, Instant now) {
    return mappingSide.running().sides().stream()
        .flatMap(side -> ledger.dirtyKeys().oldest(side.id()).stream())
        .anyMatch(now.minus(BACKLOG_AGE)::isAfter);
  }
}
