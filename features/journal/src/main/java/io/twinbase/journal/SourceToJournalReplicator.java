package io.twinbase.journal;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournalState;
import io.twinbase.ledger.QueueTimeComparisons;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Runs one journal: spools the images from its source's change feed, copies the source where the
 * feed has a gap or has not begun, and prepares the rows for the journal's table.
 */
final class SourceToJournalReplicator {

  final JournalDefinition definition;
  final JournalState state;
  private final ChangeOriginResolver originResolver;
  private final JournalSpoolWriter spoolWriter;
  private final JournalSourceCopier copier;
  final JournalAppender appender;

  SourceToJournalReplicator(
      JournalDefinition definition,
      ChangeOriginResolver originResolver,
      JournalState state,
      LongSupplier highestKnown,
      Supplier<Instant> clock,
      Supplier<Instant> sealTime) {
    this.definition = definition;
    this.originResolver = originResolver;
    this.state = state;
    spoolWriter = new JournalSpoolWriter(state.spool, clock, sealTime);
    copier = new JournalSourceCopier(definition.projection(), state, spoolWriter, clock);
    appender = new JournalAppender(definition, state, highestKnown, clock);
  }

  void onImage(FeedEvent.Image image) {
    if (state.isStarted()) {
      Key key = image.change().key();
      Value.Struct after = image.after();
      copier.dropChangedKey(key);
      spoolWriter.add(
          after == null
              ? JournalSpool.Kind.DELETE
              : image.isNew() ? JournalSpool.Kind.INSERT : JournalSpool.Kind.UPDATE,
          key,
          after == null ? Map.of() : definition.projection().rowsOf(key, after),
          image.change().at(),
          image.position(),
          originResolver.of(image.author()),
          requireNonNullElse(image.change().transaction(), ""));
    }
  }

  void invalidate(JournalSpool.Kind kind, String reason) {
    if (state.isStarted()) {
      spoolWriter.invalidate(kind, reason);
    }
  }

  void reachPosition() {
    spoolWriter.seal();
    copier.spoolPageIfReady();
  }

  /**
   * Is called after all events that had arrived have been processed, and returns whether any were
   * sealed.
   */
  boolean drained() {
    copier.drained();
    return spoolWriter.finish();
  }

  /** Advances the copy of the source, and returns whether there was any work. */
  boolean copy(Store source, Supplier<BooleanSupplier> barriers) {
    return copier.work(source, barriers);
  }

  Optional<Instant> oldestWork(boolean withCopies) {
    Optional<Instant> copy =
        state.isStarted() && state.gapReason().isEmpty()
            ? state.pass().map(JournalState.Pass::since)
            : Optional.of(Instant.EPOCH);
    return QueueTimeComparisons.earlier(state.spool.oldest(), copy.filter(unused -> withCopies));
  }
}
