package io.twinbase.engine.sync;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.DeletePolicy;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.ExpiredDocuments;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Expiries;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.spi.Expiry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the expiry rules of one mapping's collection, and tells its expiries from deletes.
 *
 * <p>No feed reports a new TTL index. So the store is asked for its rules after deletes have
 * arrived and before they are merged, once for all that arrived together. Where a loss may have
 * been either, it counts as an expiry, because keeping a row destroys nothing.
 */
final class ExpiryMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(ExpiryMonitor.class);

  /** Covers a log that has whole seconds, and the error of a measured clock offset. */
  private static final Duration CLOCK_MARGIN = Duration.ofSeconds(2);

  private final Lane lane;
  private final Mapping mapping;
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Expiries stored;
  private List<Expiries.Known> rules;
  private Instant askedAt = Instant.EPOCH;
  private @Nullable Duration clockAhead;

  /** {@code lane} holds documents, and its changes replicate. */
  ExpiryMonitor(Lane lane, Ledger ledger, Scheduler scheduler) {
    this.lane = lane;
    this.ledger = ledger;
    this.scheduler = scheduler;
    mapping = lane.route().mapping();
    stored = ledger.mappings().expiries();
    rules = stored.rules(lane.id());
    if (mapping.deletes().expired() == DeletePolicy.Expired.DELETE) {
      stored.forgetKeys(lane.id());
    }
  }

  /** Asks the store for its rules, and pauses the mapping if it has to say what they do to rows. */
  void refresh() {
    askedAt = scheduler.now();
    List<Expiry> live = ExpiryCheck.rulesOf(lane.route().wired());
    List<Expiries.Known> next = new ArrayList<>();
    for (Expiry rule : live) {
      boolean applies =
          rule.evidence() != Expiry.Evidence.EVENT
              || rules.contains(new Expiries.Known(rule, Expiries.IN_FORCE, true));
      next.add(
          new Expiries.Known(
              rule, Expiries.IN_FORCE, applies && ExpiryCheck.needsSetting(mapping, rule)));
      if (clockAhead == null && rule.evidence() == Expiry.Evidence.DATE) {
        clockAhead =
            Stores.at(lane.store(), () -> Clocks.ahead(lane.endpoint().store(), scheduler::now));
      }
      if (rules.stream().noneMatch(known -> known.rule().equals(rule) && !known.unanswered())) {
        mentionIfIndistinct(rule);
      }
    }
    for (Expiries.Known known : rules) {
      boolean unanswered = known.unanswered() && mapping.deletes().expired() == null;
      if (!live.contains(known.rule()) && (unanswered || ExpiryCheck.keepsRows(mapping))) {
        next.add(
            new Expiries.Known(
                known.rule(), known.isInForce() ? askedAt : known.goneAt(), unanswered));
      }
    }
    remember(next);
  }

  private void remember(List<Expiries.Known> next) {
    if (!next.equals(rules)) {
      stored.replaceRules(lane.id(), next);
      rules = next;
    }
    lane.route().standing().awaitExpirySetting(unanswered().orElse(null));
  }

  private void mentionIfIndistinct(Expiry rule) {
    boolean unmapped =
        rule.evidence() == Expiry.Evidence.DATE
            && !ExpiredDocuments.isMapped(mapping, rule.field());
    if (ExpiryCheck.keepsRows(mapping) && (unmapped || rule.evidence() == Expiry.Evidence.NONE)) {
      LOG.warn(
          "Mapping {}: an application's delete in {} cannot be told from an expiry through {}, so"
              + " every deleted document keeps its row{}",
          mapping.name(),
          lane.place(),
          rule.cause(),
          unmapped ? ". Map the field " + rule.field() + " to a column to tell them apart" : "");
    }
  }

  private Optional<Problem> unanswered() {
    return rules.stream()
        .filter(Expiries.Known::unanswered)
        .findFirst()
        .map(known -> ExpiryCheck.problem(mapping, known.rule()));
  }

  /** Hears of a delete in the feed, before its key is marked dirty. */
  void beforeDelete(Marks.Mark mark) {
    if (mapping.deletes().expired() != DeletePolicy.Expired.DELETE
        && !askedAt.isAfter(mark.since())) {
      refresh();
    }
    // An edit that was never read may have set the date by which the document then expired.
    if (mayKeepRows()
        && has(Expiry.Evidence.DATE)
        && ledger.marks().peek(lane.id(), mark.key()).filter(this::isUnreadEdit).isPresent()) {
      stored.addKey(lane.id(), mark.key());
    }
  }

  /** Hears of an expiry that the feed reports as such. */
  void expired(Key document) {
    remember(
        rules.stream()
            .map(
                known ->
                    known.rule().evidence() == Expiry.Evidence.EVENT
                        ? new Expiries.Known(
                            known.rule(),
                            known.goneAt(),
                            ExpiryCheck.needsSetting(mapping, known.rule()))
                        : known)
            .toList());
    if (mayKeepRows()) {
      stored.addKey(lane.id(), document);
    }
  }

  /** A mapping that waits for the setting may yet be given {@code keep}. */
  private boolean mayKeepRows() {
    return ExpiryCheck.keepsRows(mapping) || rules.stream().anyMatch(Expiries.Known::unanswered);
  }

  /** After a restart, a feed may repeat Twinbase's own last writes. */
  private boolean isUnreadEdit(Marks.Mark mark) {
    return !mark.explainsLoss()
        && isUnread(mark, ledger.records().get(lane.route().id(), mark.key()));
  }

  private boolean isUnread(Marks.Mark mark, Entry entry) {
    return mark.editedAt().isAfter(entry.view(lane.side()).seenAt());
  }

  /**
   * Whether a document that was deleted, or has vanished, has expired and is to keep its rows. It
   * uses up what was noted of that delete.
   */
  boolean keepsRowsOf(Marks.Mark mark, Entry entry) {
    if (!ExpiryCheck.keepsRows(mapping) || rules.isEmpty()) {
      return false;
    }
    boolean announced = mark.deletedAt().isAfter(Debt.UNKNOWN);
    // A feed that reports edits but no deletes has not shown what the last edit did to the date.
    boolean editedUnread = !announced && isUnread(mark, entry) && has(Expiry.Evidence.DATE);
    return (announced && stored.takeKey(lane.id(), mark.key()))
        || editedUnread
        || rules.stream().anyMatch(known -> mayHaveRemoved(known, mark, entry));
  }

  /** Whether a document that vanished with no delete event was due, so that it is no accident. */
  boolean wasDue(Marks.Mark mark, Entry entry) {
    return mapping.deletes().expired() != null
        && rules.stream()
            .filter(known -> known.rule().evidence() == Expiry.Evidence.DATE)
            .filter(known -> ExpiredDocuments.isMapped(mapping, known.rule().field()))
            .anyMatch(known -> mayHaveRemoved(known, mark, entry));
  }

  private boolean mayHaveRemoved(Expiries.Known known, Marks.Mark mark, Entry entry) {
    boolean announced = mark.deletedAt().isAfter(Debt.UNKNOWN);
    if (announced && mark.deletedAt().isAfter(known.goneAt().plus(CLOCK_MARGIN))) {
      return false;
    }
    Instant removedBy =
        Collections.min(List.of(announced ? mark.deletedAt() : scheduler.now(), known.goneAt()));
    Instant onStoresClock =
        removedBy.plus(CLOCK_MARGIN).plus(clockAhead == null ? Duration.ZERO : clockAhead);
    return ExpiryCheck.mayHaveRemoved(known.rule(), mapping, entry, onStoresClock, announced);
  }

  /** Whether records and fields that vanish with no event have expired, as the mapping expects. */
  boolean expiresUnannounced() {
    return mapping.deletes().expired() != null && has(Expiry.Evidence.NO_EVENT);
  }

  private boolean has(Expiry.Evidence evidence) {
    return rules.stream().anyMatch(known -> known.rule().evidence() == evidence);
  }
}
