package io.twinbase.engine.journal;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.JournalState;
import io.twinbase.engine.ledger.Spool;
import io.twinbase.engine.ledger.Waits;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One journal at work: it hears its source's feed, copies what that cannot tell, and appends. */
final class Journal {
  private static final Duration REST = Duration.ofMillis(200);

  final JournalForm form;
  final JournalState state;
  private final Supplier<Instant> clock;
  private final Origins origins;
  private final Recorder recorder;
  private final Copier copier;
  private final Appender appender;
  private Instant restsUntil = Instant.MIN;

  Journal(
      JournalForm form,
      Origins origins,
      JournalState state,
      LongSupplier highestKnown,
      Supplier<Instant> clock) {
    this.form = form;
    this.origins = origins;
    this.state = state;
    this.clock = clock;
    recorder = new Recorder(state.spool, clock);
    copier = new Copier(form.projection(), state, recorder, clock);
    appender = new Appender(form, state, highestKnown, clock);
  }

  void hear(FeedEvent.Image image) {
    if (state.isStarted()) {
      Key key = image.change().key();
      Value.Struct after = image.after();
      copier.overtaken(key);
      recorder.add(
          after == null ? Spool.Kind.DELETE : image.isNew() ? Spool.Kind.INSERT : Spool.Kind.UPDATE,
          key,
          after == null ? Map.of() : form.projection().rowsOf(key, after),
          image.change().at(),
          image.position(),
          origins.of(image.author()));
    }
  }

  void doubt(Spool.Kind kind, String reason) {
    if (state.isStarted()) {
      recorder.doubt(kind, reason);
    }
  }

  void reachPosition() {
    recorder.seal();
    copier.spoolIfRipe();
  }

  /** Comes after all the events that had arrived, and says whether any were sealed. */
  boolean drained() {
    copier.drained();
    return recorder.finish();
  }

  /** Throws a {@link Refusal} if its table takes no rows. */
  boolean work(
      Function<String, Store> stores,
      Journals.Post post,
      Function<String, BooleanSupplier> barriers) {
    String source = form.source().store();
    String target = form.table().store();
    if (!clock.get().isAfter(restsUntil)) {
      return false;
    }
    try {
      boolean appended = at(target, () -> appender.work((TableStore) stores.apply(target), post));
      return at(source, () -> copier.work(stores.apply(source), () -> barriers.apply(source)))
          || appended;
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.BUSY) {
        throw refusal;
      }
      restsUntil = clock.get().plus(REST);
      return false;
    }
  }

  private static boolean at(String store, BooleanSupplier work) {
    try {
      return work.getAsBoolean();
    } catch (Problem e) {
      throw e.in(store);
    }
  }

  Optional<Instant> oldestWork(boolean withCopies) {
    Optional<Instant> copy =
        state.isStarted() && state.breach().isEmpty()
            ? state.pass().map(JournalState.Pass::since)
            : Optional.of(Instant.EPOCH);
    return Waits.earlier(state.spool.oldest(), copy.filter(unused -> withCopies));
  }
}
