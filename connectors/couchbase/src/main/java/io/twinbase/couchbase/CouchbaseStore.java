package io.twinbase.couchbase;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Spelling;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Index;
import io.twinbase.core.value.Key;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Expiry;
import io.twinbase.spi.Feed;
import io.twinbase.spi.JsonSpelling;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.PollingFeed;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Scale;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.Usage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One bucket of Couchbase Server 7.0 or later. */
final class CouchbaseStore implements DocumentStore {
  private final StoreSettings settings;
  private final Site site;
  private final ReceiptDocument receipt;
  private final Reader reader;
  private final Listing listing;

  CouchbaseStore(StoreSettings settings, Site site) {
    this.settings = settings;
    this.site = site;
    receipt = new ReceiptDocument(settings, site);
    reader = new Reader(site, receipt);
    listing =
        settings.options().capture() instanceof StoreOptions.Capture.Poll poll
            ? new Queries(site, poll.column(), this::clock)
            : new DcpListing(site);
  }

  private Keyspace keyspace(Dataset dataset) {
    return site.address.keyspace(dataset.name());
  }

  /** A URL that names no scope is of them all, but for the server's own. */
  @Override
  public List<String> names() {
    return site.keyspaces().stream()
        .filter(
            keyspace ->
                keyspace.isValid()
                    && !ReceiptDocument.isOwn(keyspace)
                    && List.of(Keyspace.DEFAULT, keyspace.scope()).contains(site.address.scope))
        .map(site.address::name)
        .sorted()
        .toList();
  }

  @Override
  public Instant now() {
    // A store that is down has to show here.
    site.keyspaces();
    return clock();
  }

  private Instant clock() {
    return Instant.now().plus(receipt.clockAhead());
  }

  @Override
  public List<Problem> check(Usage usage) {
    List<Problem> problems = new ArrayList<>();
    for (Dataset dataset :
        Stream.concat(usage.watched().stream(), usage.written().stream()).distinct().toList()) {
      try {
        if (!keyspace(dataset).isValid()) {
          throw Problem.setup(
              "'" + dataset.name() + "' cannot name a collection of store " + settings.name() + ".",
              "Write COLLECTION or SCOPE.COLLECTION, with letters, digits, '_' and '-', and no '_'"
                  + " at the start.");
        } else if (listing instanceof Queries queries && usage.watched().contains(dataset)) {
          queries.highest(dataset, NULL);
        }
      } catch (Problem problem) {
        problems.add(problem);
      }
    }
    if (problems.isEmpty() && listing instanceof DcpListing && !usage.watched().isEmpty()) {
      try (Dcp trial = new Dcp(site, null)) {
        trial.heads();
      } catch (Problem problem) {
        problems.add(problem);
      }
    }
    return problems;
  }

  /** Polling hears of no expiry, so only a collection's maximum expiry shows that there are any. */
  @Override
  public List<Expiry> expiries(Dataset dataset) {
    return List.of(
        listing instanceof Queries && site.hasMaxExpiry(keyspace(dataset))
            ? Expiry.of("the collection's maximum expiry", Expiry.Evidence.NONE)
            : Expiry.of("the expiry that is set on them", Expiry.Evidence.EVENT));
  }

  @Override
  public List<String> setup(Usage usage) {
    Stream<String> collections =
        usage.written().stream()
            .map(this::keyspace)
            .filter(keyspace -> !site.exists(keyspace))
            .flatMap(site::creation);
    Stream<String> indexes =
        listing instanceof Queries queries
            ? usage.watched().stream().flatMap(dataset -> queries.indexes(dataset).stream())
            : Stream.empty();
    return Stream.concat(collections, indexes).distinct().toList();
  }

  @Override
  public Feed watch(List<Dataset> datasets, @Nullable String position) {
    return settings.options().capture() instanceof StoreOptions.Capture.Poll poll
        ? new PollingFeed(settings, poll, (Queries) listing, datasets, position)
        : new DcpFeed(site, datasets, position);
  }

  @Override
  public Receipt fence() {
    return settings.options().keepsReceipts() ? receipt.fence() : Receipt.NONE;
  }

  @Override
  public boolean hasReceipt() {
    return receipt.exists();
  }

  @Override
  public List<String> removeReceipt() {
    return receipt.remove() ? List.of("its receipt in collection " + receipt.home) : List.of();
  }

  @Override
  public KeyScan scan(Dataset dataset, @Nullable Key after) {
    return site.exists(keyspace(dataset))
        ? listing.scan(
            dataset,
            keyspace(dataset),
            after == null ? null : DocumentIds.find(dataset, after).orElse(null))
        : limit -> List.of();
  }

  @Override
  public long estimate(Dataset dataset) {
    return site.exists(keyspace(dataset)) ? listing.estimate(keyspace(dataset)) : 0;
  }

  @Override
  public Map<Key, Found> read(Dataset dataset, Collection<Key> keys) {
    return reader.interpret(dataset, reader.fetch(dataset, keys, new Scale(keys.size())));
  }

  @Override
  public Set<Key> existing(Dataset dataset, Collection<Key> keys) {
    Set<Key> existing = new HashSet<>();
    reader.each(dataset, keys, (key, held) -> existing.add(key));
    return existing;
  }

  @Override
  public void create(Dataset dataset, List<Index> indexes, List<Ids.Constant> constants) {
    site.make(keyspace(dataset));
  }

  @Override
  public Writes begin(Dataset dataset) {
    site.make(keyspace(dataset));
    return new Draft(
        dataset,
        new Documents(site, keyspace(dataset)),
        reader,
        settings.options().keepsReceipts() ? receipt : null);
  }

  @Override
  public String nameFor(String table) {
    return DocumentStore.super
        .nameFor(table)
        .replaceAll("[^\\w.-]", "_")
        .replaceAll("(^|\\.)_", "$1x_");
  }

  @Override
  public Spelling spelling() {
    return new JsonSpelling();
  }

  @Override
  public void close() {
    reader.reportAliens();
    listing.close();
    site.close();
  }
}
