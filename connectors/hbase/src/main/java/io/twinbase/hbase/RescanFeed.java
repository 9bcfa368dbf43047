package io.twinbase.hbase;

import io.twinbase.spi.Cadence;
import io.twinbase.spi.Feed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A feed that hears nothing, and has the engine read every table again now and then. */
final class RescanFeed implements Feed {
  private final Sweep sweep;
  private final Cadence cadence = new Cadence(Duration.ofDays(1));

  RescanFeed(Duration every, List<String> tables) {
    sweep = new Sweep(every, Set.copyOf(tables));
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    cadence.take(
        () -> {
          sink.accept(new FeedEvent.Position("rescans"));
          return true;
        });
  }

  @Override
  public BooleanSupplier barrier() {
    return cadence.barrier();
  }

  @Override
  public Optional<Sweep> sweep() {
    return Optional.of(sweep);
  }

  @Override
  public void close() {
    cadence.close();
  }
}
