package io.twinbase.config;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.mapping.DeleteSideEffectPolicy;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code twinbase.yaml}, checked as far as it can be without its stores.
 *
 * @param directory what relative paths are relative to
 * @param ledger the folder of the ledger, unless it has a {@code ledgerUrl}
 * @param wildcards the mappings with a star, each of which stands for many mappings
 * @param conflictRetention how long a settled conflict stays in the conflict log, or null to keep
 *     it forever
 * @param trashRetention how long a deleted record stays in the trash; zero keeps nothing
 * @param audits whether the stores are compared with the ledger, to find changes that a feed missed
 * @param strictTransactions whether a parked record holds back the rest of its source transaction
 * @param maskKey the key of hashed fields; without it, the ledger keeps a random one
 */
public record Config(
    String name,
    Path directory,
    Path ledger,
    @Nullable LocatedConfigText ledgerUrl,
    List<StoreSpec> stores,
    List<MappingSpec> mappings,
    List<WildcardMapping> wildcards,
    @Nullable Duration conflictRetention,
    Duration trashRetention,
    boolean audits,
    boolean strictTransactions,
    @Nullable LocatedConfigText maskKey,
    HttpServerSpec server,
    @Nullable OfflineClientsSpec clients,
    @Nullable GatewayConfigSection gateway) {
  /** Where the ledger is, unless the file says otherwise. */
  public static final String FOLDER = ".twinbase";

  public static Config load(Path file) {
    return load(file, System.getenv());
  }

  public static Config load(Path file, Map<String, String> environment) {
    return ConfigParser.parse(file, YamlNode.load(file, environment));
  }

  public StoreSpec store(String store) {
    return stores.stream().filter(spec -> spec.name().equals(store)).findFirst().orElseThrow();
  }

  /** Returns the mapping with this name, and throws a {@link Problem} if there is none. */
  public MappingSpec mapping(String mapping) {
    return mappings.stream()
        .filter(spec -> spec.name().text().equals(mapping))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.setup(
                    "There is no mapping '" + mapping + "'.",
                    LocatedConfigText.suggestion(
                        mapping, mappings.stream().map(spec -> spec.name().text()).toList())));
  }

  /** The names of the stores that some mapping uses. */
  public Set<String> usedStores() {
    return Stream.concat(mappings.stream(), wildcards.stream().map(WildcardMapping::pattern))
        .flatMap(mapping -> mapping.stores().stream())
        .collect(Collectors.toSet());
  }

  /** Returns this configuration with the further mappings that its wildcards expand to. */
  public Config with(List<MappingSpec> more) {
    return new Config(
        name,
        directory,
        ledger,
        ledgerUrl,
        stores,
        Stream.concat(mappings.stream(), more.stream()).toList(),
        wildcards,
        conflictRetention,
        trashRetention,
        audits,
        strictTransactions,
        maskKey,
        server,
        clients,
        gateway);
  }

  /**
   * Returns this configuration under another sync name, which has its own receipts and change
   * capture in the stores.
   */
  public Config named(String other) {
    return new Config(
        other,
        directory,
        ledger,
        ledgerUrl,
        stores,
        mappings,
        wildcards,
        conflictRetention,
        trashRetention,
        audits,
        strictTransactions,
        maskKey,
        server,
        clients,
        gateway);
  }

  /** Returns this configuration with its ledger in the given folder or at the given URL. */
  public Config withLedger(LocatedConfigText place) {
    if (place.text().matches("(?is)[^:]*\\b(host|dbname|password) *=.*")) {
      throw place.problem(
          "The ledger's location is neither a folder nor a URL.",
          "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE.");
    }
    boolean isUrl = place.text().matches("(?is)\\s*(jdbc|postgres(ql)?):.*|.*://.*");
    return new Config(
        name,
        directory,
        directory.resolve(isUrl ? FOLDER : place.text()).normalize(),
        isUrl ? place : null,
        stores,
        mappings,
        wildcards,
        conflictRetention,
        trashRetention,
        audits,
        strictTransactions,
        maskKey,
        server,
        clients,
        gateway);
  }

  /** Whether the other configuration has the same name and ledger. */
  public boolean isSameSync(Config other) {
    return name.equals(other.name)
        && ledger.equals(other.ledger)
        && Optional.ofNullable(ledgerUrl)
            .map(LocatedConfigText::text)
            .equals(Optional.ofNullable(other.ledgerUrl).map(LocatedConfigText::text));
  }

  /** The settings of one store under {@code stores}. */
  public record StoreSpec(
      String name,
      LocatedConfigText url,
      @Nullable LocatedConfigText password,
      StoreOptions options,
      @Nullable CronSchedule schedule) {
    /** The keys that every store may have. Any other key belongs to the store's connector. */
    public static final List<String> COMMON_KEYS =
        List.of("url", "password", "capture", "schedule", "receipts");

    public StoreSpec with(StoreOptions.Purpose purpose) {
      return new StoreSpec(name, url, password, options.with(purpose), schedule);
    }
  }

  /**
   * The settings of one mapping under {@code mappings}.
   *
   * @param shared the places that another mapping names too
   * @param signature the mapping's whole text in canonical form. While it stays the same, a name
   *     that is not found is not treated as a typing error
   */
  public record MappingSpec(
      LocatedConfigText name,
      PerSide<PlaceSpec> places,
      boolean oneWay,
      TableSpec tableSpec,
      @Nullable FilterSpec filter,
      IdSpec id,
      boolean evolves,
      DeleteSideEffectPolicy deletes,
      Set<Place> shared,
      String signature) {
    public Place place(Side side) {
      return new Place(places.get(side).store(), places.get(side).dataset().text());
    }

    /** Returns the stores of the mapping's two sides and of its journals. */
    public List<String> stores() {
      return Stream.concat(
              Stream.of(places.first(), places.second()),
              tableSpec.journals().map(TableSpec.JournalSpec::place))
          .map(PlaceSpec::store)
          .distinct()
          .toList();
    }

    /**
     * Whether a wildcard produced this mapping, so that the user cannot have misspelled its names.
     */
    public boolean isImplied() {
      return signature.startsWith(WildcardMapping.STAR);
    }

    /** Returns this mapping reduced to the settings that identify its records. */
    public MappingSpec bare() {
      TableSpec.Rows rows = new TableSpec.Rows(tableSpec.rows().key(), List.of(), null, null, null);
      return new MappingSpec(
          name,
          places,
          oneWay,
          TableSpec.BARE.with(rows),
          null,
          id,
          false,
          deletes,
          shared,
          signature);
    }
  }

  /** A mapping's {@code where}, with its {@code unmatched} and {@code initial_where}. */
  public record FilterSpec(
      LocatedConfigText condition,
      @Nullable LocatedConfigText unmatched,
      @Nullable LocatedConfigText initial) {}

  /** A mapping's {@code id}. {@code objectId} is set where it asks for ObjectIds. */
  public record IdSpec(
      @Nullable LocatedConfigText format,
      @Nullable LocatedConfigText column,
      @Nullable LocatedConfigText objectId) {}

  /** One side of a mapping. */
  public record PlaceSpec(String store, LocatedConfigText dataset) {}
}
