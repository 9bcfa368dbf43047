package io.twinbase.kernel.mapping;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.DeleteSideEffectPolicy;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.ExpiredDocumentRowPreserver;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.ClockSkew;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.DocumentExpiryTable;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.ExpiryRule;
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
 * Tracks the expiry rules of one mapping's collection, and distinguishes expiries from deletes.
 *
 * <p>No feed reports a new TTL index. So the store is asked for its rules after deletes have
 * arrived and before they are merged, once for all deletes that arrived together. A loss that may
 * have been either counts as an expiry, because keeping a row destroys nothing.
 */
public final class DocumentExpiryClassifier {
  private static final Logger LOG = LoggerFactory.getLogger(DocumentExpiryClassifier.class);

  /**
   * Allows for a change log whose timestamps are whole seconds, and for the error of a measured
   * clock offset.
   */
  private static final Duration CLOCK_MARGIN = Duration.ofSeconds(2);

  private final MappingSide mappingSide;
  private final Mapping mapping;
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final DocumentExpiryTable stored;
  private List<DocumentExpiryTable.KnownRule> rules;
  private Instant askedAt = Instant.EPOCH;
  private @Nullable Duration clockAhead;

  /** The {@code mappingSide} must hold documents, and its changes must replicate. */
  public DocumentExpiryClassifier(MappingSide mappingSide, Ledger ledger, Scheduler scheduler) {
    this.mappingSide = mappingSide;
    this.ledger = ledger;
    this.scheduler = scheduler;
    mapping = mappingSide.running().mapping();
    stored = ledger.mappings().expiries();
    rules = stored.rules(mappingSide.id());
    if (mapping.deletes().expired() == DeleteSideEffectPolicy.Expired.DELETE) {
      stored.forgetKeys(mappingSide.id());
    }
  }

  /**
   * Asks the store for its rules, and pauses the mapping if it needs the setting {@code expired}
   * and lacks it.
   */
  public void refresh() {
    askedAt = scheduler.now();
    List<ExpiryRule> live = DocumentExpiryEffects.rulesOf(mappingSide.running().plan());
    List<DocumentExpiryTable.KnownRule> next = new ArrayList<>();
    for (ExpiryRule rule : live) {
      boolean applies =
          rule.evidence() != ExpiryRule.Evidence.EVENT
              || rules.contains(
                  new DocumentExpiryTable.KnownRule(rule, DocumentExpiryTable.IN_FORCE, true));
      next.add(
          new DocumentExpiryTable.KnownRule(
              rule,
              DocumentExpiryTable.IN_FORCE,
              applies && DocumentExpiryEffects.needsSetting(mapping, rule)));
      if (clockAhead == null && rule.evidence() == ExpiryRule.Evidence.DATE) {
        clockAhead =
            OpenStores.callOn(
                mappingSide.store(),
                () -> ClockSkew.ahead(mappingSide.endpoint().store(), scheduler::now));
      }
      if (rules.stream()
          .noneMatch(known -> known.rule().equals(rule) && !known.lacksExpiredSetting())) {
        warnIfAmbiguous(rule);
      }
    }
    for (DocumentExpiryTable.KnownRule known : rules) {
      boolean lacksSetting = known.lacksExpiredSetting() && mapping.deletes().expired() == null;
      if (!live.contains(known.rule())
          && (lacksSetting || DocumentExpiryEffects.keepsRows(mapping))) {
        next.add(
            new DocumentExpiryTable.KnownRule(
                known.rule(), known.isInForce() ? askedAt : known.goneAt(), lacksSetting));
      }
    }
    saveRules(next);
  }

  private void saveRules(List<DocumentExpiryTable.KnownRule> next) {
    if (!next.equals(rules)) {
      stored.replaceRules(mappingSide.id(), next);
      rules = next;
    }
    mappingSide.running().status().awaitExpirySetting(missingSettingProblem().orElse(null));
  }

  private void warnIfAmbiguous(ExpiryRule rule) {
    boolean unmapped =
        rule.evidence() == ExpiryRule.Evidence.DATE
            && !ExpiredDocumentRowPreserver.isMapped(mapping, rule.field());
    if (DocumentExpiryEffects.keepsRows(mapping)
        && (unmapped || rule.evidence() == ExpiryRule.Evidence.NONE)) {
      LOG.warn(
          "Mapping {}: Twinbase cannot tell an application's delete in {} from an expiry through"
              + " {}, so it keeps the row of every deleted document{}",
          mapping.name(),
          mappingSide.place(),
          rule.cause(),
          unmapped ? ". Map the field " + rule.field() + " to a column to tell them apart" : "");
    }
  }

  private Optional<Problem> missingSettingProblem() {
    return rules.stream()
        .filter(DocumentExpiryTable.KnownRule::lacksExpiredSetting)
        .findFirst()
        .map(known -> DocumentExpiryEffects.problem(mapping, known.rule()));
  }

  /** Handles a delete that the feed has reported, before its key is marked dirty. */
  public void beforeDelete(DirtyKeys.DirtyKey dirtyKey) {
    if (mapping.deletes().expired() != DeleteSideEffectPolicy.Expired.DELETE
        && !askedAt.isAfter(dirtyKey.since())) {
      refresh();
    }
    // An edit that was never read may have set the date by which the document then expired.
    if (mayKeepRows()
        && has(ExpiryRule.Evidence.DATE)
        && ledger
            .dirtyKeys()
            .peekUnmerged(mappingSide.id(), dirtyKey.key())
            .filter(this::isUnreadEdit)
            .isPresent()) {
      stored.addKey(mappingSide.id(), dirtyKey.key());
    }
  }

  /**
   * Asks the store for its rules, and returns whether a delete may be an expiry that keeps its row.
   */
  public boolean needsToSeeDeletes() {
    if (mapping.deletes().expired() == DeleteSideEffectPolicy.Expired.DELETE) {
      return false;
    }
    refresh();
    return mayKeepRows();
  }

  /** Handles a delete that the feed has reported as an expiry. */
  public void expired(Key document) {
    saveRules(
        rules.stream()
            .map(
                known ->
                    known.rule().evidence() == ExpiryRule.Evidence.EVENT
                        ? new DocumentExpiryTable.KnownRule(
                            known.rule(),
                            known.goneAt(),
                            DocumentExpiryEffects.needsSetting(mapping, known.rule()))
                        : known)
            .toList());
    if (mayKeepRows()) {
      stored.addKey(mappingSide.id(), document);
    }
  }

  /** A mapping that waits for the setting may yet be given {@code keep}. */
  private boolean mayKeepRows() {
    return DocumentExpiryEffects.keepsRows(mapping)
        || rules.stream().anyMatch(DocumentExpiryTable.KnownRule::lacksExpiredSetting);
  }

  /**
   * Whether a dirty key is for an edit after the last read. After a restart, a feed may repeat
   * Twinbase's own last writes.
   */
  private boolean isUnreadEdit(DirtyKeys.DirtyKey dirtyKey) {
    return !dirtyKey.explainsLoss()
        && isUnread(dirtyKey, ledger.records().get(mappingSide.running().id(), dirtyKey.key()));
  }

  private boolean isUnread(DirtyKeys.DirtyKey dirtyKey, RecordState state) {
    return dirtyKey.editedAt().isAfter(state.sideState(mappingSide.side()).lastReadAt());
  }

  /**
   * Whether a document that was deleted, or has vanished, has expired and is to keep its rows. This
   * removes the ledger's note of that expiry.
   */
  public boolean keepsRowsOf(DirtyKeys.DirtyKey dirtyKey, RecordState state) {
    if (!DocumentExpiryEffects.keepsRows(mapping) || rules.isEmpty()) {
      return false;
    }
    boolean announced = dirtyKey.deletedAt().isAfter(PendingChange.UNKNOWN_TIME);
    // A feed that reports edits but no deletes has not shown what the last edit did to the date.
    boolean editedUnread = !announced && isUnread(dirtyKey, state) && has(ExpiryRule.Evidence.DATE);
    return (announced && stored.takeKey(mappingSide.id(), dirtyKey.key()))
        || editedUnread
        || rules.stream().anyMatch(known -> mayHaveRemoved(known, dirtyKey, state));
  }

  /**
   * Whether a document that vanished with no delete event was due to expire, so that its loss is no
   * accident.
   */
  public boolean wasDue(DirtyKeys.DirtyKey dirtyKey, RecordState state) {
    return mapping.deletes().expired() != null
        && rules.stream()
            .filter(known -> known.rule().evidence() == ExpiryRule.Evidence.DATE)
            .filter(known -> ExpiredDocumentRowPreserver.isMapped(mapping, known.rule().field()))
            .anyMatch(known -> mayHaveRemoved(known, dirtyKey, state));
  }

  private boolean mayHaveRemoved(
      DocumentExpiryTable.KnownRule known, DirtyKeys.DirtyKey dirtyKey, RecordState state) {
    boolean announced = dirtyKey.deletedAt().isAfter(PendingChange.UNKNOWN_TIME);
    if (announced && dirtyKey.deletedAt().isAfter(known.goneAt().plus(CLOCK_MARGIN))) {
      return false;
    }
    Instant removedBy =
        Collections.min(
            List.of(announced ? dirtyKey.deletedAt() : scheduler.now(), known.goneAt()));
    Instant onStoresClock =
        removedBy.plus(CLOCK_MARGIN).plus(clockAhead == null ? Duration.ZERO : clockAhead);
    return DocumentExpiryEffects.mayHaveRemoved(
        known.rule(), mapping, state, onStoresClock, announced);
  }

  /** Whether records and fields that vanish with no event have expired, as the mapping expects. */
  public boolean expiresUnannounced() {
    return mapping.deletes().expired() != null && has(ExpiryRule.Evidence.NO_EVENT);
  }

  private boolean has(ExpiryRule.Evidence evidence) {
    return rules.stream().anyMatch(known -> known.rule().evidence() == evidence);
  }
}
