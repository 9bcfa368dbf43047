package io.twinbase.config;

import io.twinbase.config.Config.StoreSpec;
import io.twinbase.core.StoreOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the top level of {@code twinbase.yaml} and its stores. */
final class ConfigParser {
  static final List<String> FILE_KEYS =
      List.of(
          "name",
          "stores",
          "mappings",
          "ledger",
          "conflict_retention",
          "trash_retention",
          "transactions",
          "audit",
          "mask_key",
          "server",
          "clients",
          "gateway");
  static final List<String> STORE_KEYS =
      Stream.concat(
              StoreSpec.COMMON_KEYS.stream(),
              Stream.of(
                  "views",
                  "charset",
                  "zone",
                  "time_zone",
                  "timestamps",
                  "layout",
                  "family",
                  "scan_every",
                  "durability",
                  "row_security",
                  "user"))
          .toList();
  static final List<String> TOPIC_KEYS = List.of("topics", "brokers", "client");
  static final List<String> POLL_KEYS = List.of("poll", "overlap", "scan_every");

  // A sync's name is restricted, because it becomes part of the names of tables and triggers.
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,39}");
  private static final Duration CONFLICT_RETENTION = Duration.ofDays(90);
  private static final Duration TRASH_RETENTION = Duration.ofDays(7);
  private static final int SHORTEST_MASK_KEY = 16;
  private static final Duration OVERLAP = Duration.ofMinutes(1);
  private static final Duration SCAN_EVERY = Duration.ofSeconds(10);

  private ConfigParser() {}

  static Config parse(Path file, YamlNode root) {
    root.allowing("the configuration", FILE_KEYS);
    LocatedConfigText name =
        root.require(
                "name",
                "Add a line such as 'name: shop'. Twinbase uses it to name its ledger, receipts,"
                    + " replication slot and triggers.")
            .token();
    if (!NAME.matcher(name.text()).matches()) {
      throw name.problem(
          "'" + name.text() + "' is not a valid name for a sync.",
          "Use up to 40 letters, digits, '_' and '-', beginning with a letter or a digit.");
    }
    Map<String, YamlNode> stores =
        root.require("stores", "Give each database a name and a URL under 'stores:'.").entries();
    Collection<YamlNode> mappings = root.entriesOf("mappings");
    if (mappings.isEmpty() && root.find("clients").isEmpty()) {
      throw root.require("mappings", "Say what to sync under 'mappings:'.")
          .key()
          .problem(
              "There are no mappings.",
              "Add one, such as 'orders: {between: [shop.orders, docs.orders]}'.");
    }
    Path directory = file.toAbsolutePath().resolveSibling("");
    List<StoreSpec> specs = stores.values().stream().map(ConfigParser::store).toList();
    MappingParser parser = new MappingParser(specs, mappings);
    HttpServerSpec server =
        root.find("server")
            .map(yaml -> HttpServerSpecParser.parse(yaml, directory))
            .orElse(HttpServerSpec.DEFAULT);
    Config config =
        new Config(
            name.text(),
            directory,
            directory.resolve(Config.FOLDER).normalize(),
            null,
            specs,
            parser.mappings(),
            parser.wildcards(),
            conflictRetention(root),
            trashRetention(root),
            root.find("audit").map(YamlNode::token).map(ConfigParser::isOn).orElse(true),
            root.find("transactions")
                .map(YamlNode::token)
                .map(ConfigParser::isStrict)
                .orElse(false),
            root.find("mask_key").map(YamlNode::token).map(ConfigParser::maskKey).orElse(null),
            server,
            root.find("clients")
                .map(yaml -> OfflineClientsSpecParser.parse(yaml, stores.keySet(), server))
                .orElse(null),
            root.find("gateway")
                .map(yaml -> GatewayConfigSection.parse(yaml, stores.keySet(), server))
                .orElse(null));
    return root.find("ledger")
        .map(YamlNode::token)
        .map(place -> withLedger(config, place))
        .orElse(config);
  }

  private static Config withLedger(Config config, LocatedConfigText place) {
    Config moved = config.withLedger(place);
    if (moved.ledgerUrl() != null && (config.clients() != null || config.gateway() != null)) {
      throw place.problem(
          "'ledger' cannot be a URL, because 'clients' and 'gateway' keep their files in the"
              + " ledger's folder.",
          "Set 'ledger' to the path of a folder.");
    }
    return moved;
  }

  private static @Nullable Duration conflictRetention(YamlNode root) {
    Optional<YamlNode> given = root.find("conflict_retention");
    return given.filter(yaml -> yaml.token().text().equals("forever")).isPresent()
        ? null
        : given.map(YamlNode::duration).orElse(CONFLICT_RETENTION);
  }

  private static boolean isStrict(LocatedConfigText setting) {
    return switch (setting.text()) {
      case "strict" -> true;
      case "default" -> false;
      default ->
          throw setting.problem(
              "'transactions' must be strict or default.",
              "Write 'transactions: strict' if a parked record should hold back the rest of its"
                  + " source transaction, or else remove the setting.");
    };
  }

  private static Duration trashRetention(YamlNode root) {
    return root.find("trash_retention")
        .map(yaml -> yaml.token().text().matches("0 ?[smhd]?") ? Duration.ZERO : yaml.duration())
        .orElse(TRASH_RETENTION);
  }

  /**
   * Rejects a short key, because anybody could find it by trying every key on a value that they
   * know.
   */
  private static LocatedConfigText maskKey(LocatedConfigText key) {
    if (key.text().length() < SHORTEST_MASK_KEY) {
      throw key.problem(
          "'mask_key' is shorter than " + SHORTEST_MASK_KEY + " characters.",
          "Generate one with 'openssl rand -hex 32', and refer to it as ${env:MASK_KEY}.");
    }
    return key;
  }

  private static boolean isOn(LocatedConfigText setting) {
    return switch (setting.text().toLowerCase(Locale.ROOT)) {
      case "on", "true" -> true;
      case "off", "false" -> false;
      default -> throw setting.unknown("a value of 'audit'", List.of("on", "off"));
    };
  }

  private static StoreSpec store(YamlNode yaml) {
    LocatedConfigText name = yaml.key();
    if (name.text().contains(".")) {
      throw name.problem(
          "A store's name cannot contain a dot, because mappings refer to tables as STORE.TABLE.",
          "Rename the store.");
    }
    if (!yaml.isMap()) {
      return new StoreSpec(name.text(), yaml.token(), null, StoreOptions.DEFAULT, null);
    }
    yaml.allowing("a store", STORE_KEYS);
    Optional<CronSchedule> schedule =
        yaml.find("schedule").map(YamlNode::token).map(CronSchedule::of);
    Optional<String> receipts =
        yaml.find("receipts").map(YamlNode::token).map(LocatedConfigText::text);
    return new StoreSpec(
        name.text(),
        yaml.require("url", "Add the store's URL.").token(),
        yaml.tokenOf("password"),
        new StoreOptions(
            yaml.find("capture").map(ConfigParser::capture).orElse(new StoreOptions.Capture.Log()),
            schedule.isPresent(),
            !receipts.equals(Optional.of("none")),
            receipts.filter(schema -> !schema.equals("none")).orElse(null),
            new YamlConnectorSetting(yaml)),
        schedule.orElse(null));
  }

  private static StoreOptions.Capture capture(YamlNode yaml) {
    if (yaml.isMap() && TOPIC_KEYS.stream().anyMatch(key -> yaml.find(key).isPresent())) {
      return topics(yaml);
    } else if (yaml.isMap()) {
      yaml.allowing("'capture'", POLL_KEYS);
      return new StoreOptions.Capture.Poll(
          yaml.require(
                  "poll",
                  "Add 'poll: COLUMN', with the column that holds the time of each row's last"
                      + " change.")
              .token()
              .text(),
          yaml.find("overlap").map(YamlNode::duration).orElse(OVERLAP),
          yaml.find("scan_every").map(YamlNode::duration).orElse(SCAN_EVERY));
    }
    return switch (yaml.token().text()) {
      case "log" -> new StoreOptions.Capture.Log();
      case "triggers" -> new StoreOptions.Capture.Triggers();
      default ->
          throw yaml.token()
              .unknown(
                  "a way to capture changes",
                  List.of("log", "triggers", "{poll: COLUMN}", "{topics: PATTERN}"));
    };
  }

  private static StoreOptions.Capture topics(YamlNode yaml) {
    yaml.allowing("'capture'", TOPIC_KEYS);
    Map<String, String> client = new LinkedHashMap<>();
    yaml.entriesOf("client")
        .forEach(setting -> client.put(setting.key().text(), setting.token().text()));
    return new StoreOptions.Capture.Topics(
        yaml.require("brokers", "Add 'brokers: HOST:PORT', with commas between brokers.")
            .token()
            .text(),
        yaml.require(
                "topics",
                "Give the topics' name, with * in place of the table's name, as in 'topics:"
                    + " shop.public.*'.")
            .token()
            .text(),
        client);
  }
}
