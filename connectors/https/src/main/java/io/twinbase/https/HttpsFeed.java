package io.twinbase.https;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Value;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.PollPacer;
import io.twinbase.spi.WireMessage;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Asks the server what has changed since a version. */
final class HttpsFeed implements ChangeFeed {
  private static final Duration EVERY = Duration.ofSeconds(2);
  private static final Duration UNASKED = Duration.ofDays(1);

  private final Map<String, Dataset> datasets = new HashMap<>();
  private final Function<String, WireMessage> changesSince;
  private final BooleanSupplier worthAsking;
  private final PollPacer pacer;
  private @Nullable WireMessage unannounced;
  private String version = "";
  private boolean more;

  /**
   * {@code used} says whether the store has been read or written since the last reply. If not, that
   * reply is new enough for a single sync, which began before it.
   */
  HttpsFeed(
      StoreOptions options,
      List<Dataset> watched,
      WireMessage first,
      Function<String, WireMessage> changesSince,
      BooleanSupplier used) {
    boolean once = options.purpose() == StoreOptions.Purpose.ONCE;
    watched.forEach(dataset -> datasets.put(dataset.name(), dataset));
    this.changesSince = changesSince;
    worthAsking = () -> !once || more || used.getAsBoolean();
    pacer = new PollPacer(once || options.scheduled() ? UNASKED : EVERY);
    unannounced = first;
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    pacer.runRound(
        () -> {
          if (unannounced != null) {
            announce(unannounced, sink);
            unannounced = null;
            // A barrier may have come since that reply.
            return false;
          } else if (worthAsking.getAsBoolean()) {
            announce(changesSince.apply(version), sink);
          }
          return !more;
        });
  }

  private void announce(WireMessage page, Consumer<FeedEvent> sink) {
    if (page.flag("rescan")) {
      sink.accept(
          new FeedEvent.HistoryLost(
              "this client was away for longer than its server keeps changes, or may now see other"
                  + " rows"));
    }
    for (Value each : page.list("changes")) {
      WireMessage change = WireMessage.of(each);
      Dataset dataset = requireNonNull(datasets.get(change.text("table")));
      sink.accept(
          new FeedEvent.Change(
              dataset.name(),
              dataset.keyOf(change.value("id")),
              FeedEvent.Kind.TOUCHED,
              change.time("at")));
    }
    version = page.text("version");
    more = page.flag("more");
    sink.accept(new FeedEvent.Position(version));
  }

  @Override
  public BooleanSupplier barrier() {
    return pacer.barrier();
  }

  @Override
  public void close() {
    pacer.close();
  }
}
