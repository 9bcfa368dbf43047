package io.twinbase.https;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Spelling;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Authority;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Feed;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.Message;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.Usage;
import io.twinbase.spi.Wire;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows that a server lets this client see, each as a document. */
final class HttpsStore implements DocumentStore, Authority {
  private static final Spelling SPELLING = new TextSpelling();

  private final StoreSettings settings;
  private final Line line;
  private final AtomicBoolean used = new AtomicBoolean();
  private volatile @Nullable Heard heard;
  private @Nullable Message opening;
  private String session = "";
  private long landed;

  /** The last reply about changes, which also tells the time and describes the tables. */
  private record Heard(Message tables, Instant now, long atNanos) {}

  HttpsStore(StoreSettings settings, Line line) {
    this.settings = settings;
    this.line = line;
  }

  private Message changes(List<Dataset> datasets, @Nullable String since, boolean open) {
    used.compareAndSet(true, datasets.isEmpty());
    return line.call(
        "changes",
        Map.of(
            "tables",
            new Value.Array(
                datasets.stream().<Value>map(dataset -> new Value.Text(dataset.name())).toList()),
            "since",
            since == null ? NULL : new Value.Text(since),
            "open",
            new Value.Bool(open)),
        reply -> {
          heard = new Heard(reply.message("tables"), reply.time("now"), System.nanoTime());
          return reply;
        });
  }

  private Heard heard() {
    if (heard == null) {
      changes(List.of(), null, false);
    }
    return requireNonNull(heard);
  }

  private Optional<Message> described(Dataset dataset) {
    return heard().tables().find(dataset.name()).map(Message::of);
  }

  private <T> T call(
      String name, Dataset dataset, Map<String, Value> more, Function<Message, T> reading) {
    Map<String, Value> request = new LinkedHashMap<>(more);
    request.put("table", new Value.Text(dataset.name()));
    try {
      return line.call(name, request, reading);
    } finally {
      used.set(true);
    }
  }

  @Override
  public List<String> names() {
    return heard().tables().object().fields().keySet().stream().sorted().toList();
  }

  /**
   * It goes by the server's last word and the time since, so this machine's clock does not count.
   */
  @Override
  public Instant now() {
    Heard last = heard();
    return last.now().plusNanos(System.nanoTime() - last.atNanos());
  }

  @Override
  public List<Problem> check(Usage usage) {
    return Stream.concat(usage.watched().stream(), usage.written().stream())
        .distinct()
        .filter(dataset -> heard != null && described(dataset).isEmpty())
        .map(
            dataset ->
                Problem.setup(
                    "Store " + settings.name() + " offers no table " + dataset.name() + ".",
                    "Use one of: " + String.join(", ", names()) + "."))
        .toList();
  }

  /** The one request also opens the session, for the fence that follows. */
  @Override
  public Feed watch(List<Dataset> datasets, @Nullable String position) {
    Message first = changes(datasets, position, true);
    opening = first;
    return new HttpsFeed(
        settings.options(), datasets, first, since -> changes(datasets, since, false), used::get);
  }

  @Override
  public Receipt fence() {
    Message reply = opening != null ? opening : changes(List.of(), null, true);
    opening = null;
    session = reply.text("session");
    landed = reply.message("receipt").number("batch");
    return new Receipt(
        landed,
        new Value.Bytes(reply.message("receipt").bytes("body")),
        reply.message("receipt").list("missed").stream()
            .map(index -> Integer.valueOf(Values.text(index)))
            .collect(Collectors.toSet()));
  }

  /** The server keeps it, with the client's token. */
  @Override
  public List<String> removeReceipt() {
    return List.of();
  }

  @Override
  public KeyScan scan(Dataset dataset, @Nullable Key after) {
    return KeyScan.paged(
        after,
        KeyScan.Pager.filling(
            (last, limit) ->
                call(
                    "ids",
                    dataset,
                    Map.of(
                        "after",
                        last == null ? NULL : dataset.idOf(last),
                        "limit",
                        new Value.Int(Math.min(limit, Wire.MOST_IDS))),
                    reply -> reply.list("ids").stream().map(dataset::keyOf).toList())));
  }

  @Override
  public long estimate(Dataset dataset) {
    return call("count", dataset, Map.of(), reply -> reply.number("count"));
  }

  @Override
  public Map<Key, Found> read(Dataset dataset, Collection<Key> keys) {
    List<Value> ids = keys.stream().map(dataset::idOf).toList();
    Map<Key, Found> found = new LinkedHashMap<>();
    for (int start = 0; start < ids.size(); start += Wire.MOST_IDS) {
      call(
              "read",
              dataset,
              Map.of(
                  "ids",
                  new Value.Array(ids.subList(start, Math.min(ids.size(), start + Wire.MOST_IDS)))),
              reply -> reply.list("records").stream().map(Message::of).toList())
          .forEach(
              record ->
                  found.put(dataset.keyOf(record.value(ID)), new Document(record.object(), null)));
    }
    return found;
  }

  @Override
  public Set<Key> existing(Dataset dataset, Collection<Key> keys) {
    return read(dataset, keys).keySet();
  }

  @Override
  public Writes begin(Dataset dataset) {
    return new ConditionalWrites(
        dataset,
        described(dataset).stream()
            .flatMap(table -> table.list("counters").stream())
            .map(Values::text)
            .toList(),
        keys -> read(dataset, keys),
        (writes, receipt) -> {
          call(
              "write",
              dataset,
              Map.of(
                  "session",
                  new Value.Text(session),
                  "after",
                  new Value.Int(landed),
                  "batch",
                  new Value.Int(receipt.batch()),
                  "body",
                  receipt.body(),
                  "writes",
                  writes),
              reply -> reply.number("batch"));
          landed = receipt.batch();
        });
  }

  @Override
  public Spelling spelling() {
    return SPELLING;
  }

  @Override
  public boolean makesKeys(Dataset dataset) {
    return described(dataset).filter(table -> table.flag("makes_keys")).isPresent();
  }

  @Override
  public List<Long> reserveKeys(Dataset dataset, int count) {
    return call(
        "reserve",
        dataset,
        Map.of("count", new Value.Int(count)),
        reply -> reply.list("ids").stream().map(id -> Long.valueOf(Values.text(id))).toList());
  }

  @Override
  public void close() {
    // Nothing stays open between calls.
  }
}
