package io.twinbase.gateway.session;

import io.twinbase.core.Problem;
import io.twinbase.gateway.fault.MonitorWaits;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.text.TokenizedStatement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Holds the writes to some tables, and lets them go in the order in which they came. A hold is firm
 * once no open transaction has written to its tables. Until then, one that has written anything may
 * go on, as others may be waiting for its locks.
 */
public final class WritePauseGate {
  // A statement that has run for this part of the timeout may be waiting for a lock of one behind
  // it.
  private static final int TURNS_IN_TIMEOUT = 10;
  // Many may then wait for that lock, and their turns must not add up to the timeout.
  private static final Duration HURRIED_TURN = Duration.ofMillis(50);

  private final List<WritePause> holds = new ArrayList<>();
  private final List<WritePermit> line = new ArrayList<>();
  private final Map<GatewaySession, Set<String>> writers = new HashMap<>();

  /** Lets the writes go when it is closed. */
  public final class WritePause implements AutoCloseable {
    private final Set<String> tables;
    private boolean firm;

    private WritePause(Set<String> tables) {
      this.tables = tables;
    }

    @Override
    public void close() {
      change(() -> holds.remove(this));
    }
  }

  /** One statement's. It is in the line from when it is held until it has run. */
  final class WritePermit {
    private final Set<String> tables;
    private Instant turnEnds = Instant.MAX;

    private WritePermit(Set<String> tables) {
      this.tables = tables;
    }

    void done() {
      change(() -> line.remove(this));
    }
  }

  private synchronized void change(Runnable change) {
    change.run();
    notifyAll();
  }

  /** Names that differ in case only wait a little more than they must. */
  private static Set<String> folded(Stream<String> tables) {
    return tables.map(table -> table.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
  }

  /**
   * Returns once it is firm. Throws a {@link Problem}, and holds nothing, if that takes too long.
   */
  public synchronized WritePause hold(Collection<String> tables, Duration patience) {
    WritePause hold = new WritePause(folded(tables.stream()));
    holds.add(hold);
    try {
      for (Instant deadline = Instant.now().plus(patience);
          !writers.values().stream()
              .allMatch(written -> Collections.disjoint(written, hold.tables)); ) {
        if (!MonitorWaits.until(deadline, this)) {
          throw Problem.setup(
              "A transaction that has written to "
                  + String.join(" or ", tables)
                  + " is still open after "
                  + patience.toSeconds()
                  + " s. Nothing has been changed.",
              "Try again once it has ended.");
        }
      }
      hold.firm = true;
      return hold;
    } finally {
      if (!hold.firm) {
        hold.close();
      }
    }
  }

  /** Throws a {@link SqlStatementException} if the statement has had to wait too long. */
  synchronized WritePermit enter(
      GatewaySession writer, TokenizedStatement text, Duration patience) {
    WritePermit permit = new WritePermit(folded(text.tablesAndFunctions()));
    Instant deadline = Instant.now().plus(patience);
    while (isHeld(writer, permit) || isBehind(writer, permit)) {
      if (isHeld(writer, permit) && !line.contains(permit)) {
        line.add(permit);
      }
      if (!Instant.now().isBefore(deadline)) {
        permit.done();
        throw SqlStatementException.timeout(
            "writes to its table are held for a migration or a switch");
      }
      MonitorWaits.until(
          ahead(permit)
              .map(other -> other.turnEnds)
              .filter(deadline::isAfter)
              .findFirst()
              .orElse(deadline),
          this);
    }
    Instant now = Instant.now();
    boolean hurried = line.stream().anyMatch(other -> other.turnEnds.isBefore(now));
    permit.turnEnds = now.plus(hurried ? HURRIED_TURN : patience.dividedBy(TURNS_IN_TIMEOUT));
    if (line.contains(permit)) {
      notifyAll();
    }
    writers.computeIfAbsent(writer, unused -> new HashSet<>()).addAll(permit.tables);
    return permit;
  }

  private boolean isHeld(GatewaySession writer, WritePermit permit) {
    return holds.stream()
        .anyMatch(
            hold ->
                !Collections.disjoint(hold.tables, permit.tables)
                    && (hold.firm || !writers.containsKey(writer)));
  }

  /** One that was never held waits only for those that were, so the line comes to an end. */
  private boolean isBehind(GatewaySession writer, WritePermit permit) {
    return !writers.containsKey(writer) && ahead(permit).findAny().isPresent();
  }

  /** Those before it in the line that share a table with it, and whose turn is not over. */
  private Stream<WritePermit> ahead(WritePermit permit) {
    return line.stream()
        .takeWhile(other -> !other.equals(permit))
        .filter(
            other ->
                !Collections.disjoint(other.tables, permit.tables)
                    && Instant.now().isBefore(other.turnEnds));
  }

  /** Its transaction has ended. */
  void leave(GatewaySession writer) {
    change(() -> writers.remove(writer));
  }

  public synchronized boolean isHolding(String table) {
    return holds.stream().anyMatch(hold -> hold.tables.contains(table.toLowerCase(Locale.ROOT)));
  }

  public synchronized long countHeld() {
    return line.stream().filter(permit -> permit.turnEnds.equals(Instant.MAX)).count();
  }
}
