package io.twinbase.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.MaskKey;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Binds YAML to tables that exist only in memory. The stores {@code shop} and {@code ods} hold
 * tables, and {@code docs} holds documents.
 */
public final class MappingFixture {
  /** Where an error in a mapping is reported to be. */
  static final String MAPPING_LINE = "twinbase.yaml:4: ";

  private static final String HEAD =
      """
      name: test
      stores: {shop: 'sqlite:shop.db', ods: 'sqlite:ods.db', docs: 'folder:docs'}
      mappings:
      """;
  private static final MaskKey MASK_KEY = new MaskKey("0123456789abcdef");

  private final Path folder;
  private final InMemoryCatalog shop;
  private final InMemoryCatalog ods;

  /** Gives {@code shop} the tables that an {@link InMemoryCatalog} reads, and {@code ods} none. */
  public MappingFixture(Path folder, String shopTables) {
    this(folder, shopTables, "");
  }

  MappingFixture(Path folder, String shopTables, String odsTables) {
    this.folder = folder;
    shop = new InMemoryCatalog(shopTables);
    ods = new InMemoryCatalog(odsTables);
  }

  /** Parses JSON that is written with single quotes. */
  public static Value json(String text) {
    return Json.parse(text.replace('\'', '"').getBytes(UTF_8));
  }

  /** Prints JSON on one line and with single quotes. */
  static String text(Value value) {
    return Json.compact(value).replace('"', '\'');
  }

  /** Loads a whole file. */
  public Config load(String file) {
    try {
      return Config.load(Files.writeString(folder.resolve("twinbase.yaml"), file), Map.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Loads a file with one mapping, which has the given settings, and with more top-level keys. */
  Config load(String settings, String moreKeys) {
    return load(HEAD + "  m: {" + settings + "}\n" + moreKeys);
  }

  /** Binds a mapping that has not run before. */
  public BoundMapping bind(Config.MappingSpec spec) {
    return MappingBinder.bind(
        spec, Map.of("shop", shop, "ods", ods), () -> MASK_KEY, Json.SYNTAX, true);
  }

  BoundMapping bind(String settings) {
    return bind(load(settings, "").mapping("m"));
  }

  Mapping mapping(String settings) {
    return bind(settings).mapping();
  }

  /**
   * Designs the tables that {@code shop} lacks for a mapping whose collection comes first, and
   * checks that the mapping binds to them.
   */
  List<Table> designTables(String settings, String document) {
    Config.MappingSpec spec = load(settings, "").mapping("m");
    MissingTableDesigner designer =
        new MissingTableDesigner(
            spec.places().second().dataset(),
            spec.tableSpec(),
            DocumentValueCodec.PLAIN,
            FieldNaming.of(spec, Side.SECOND));
    designer.add((Value.Struct) json(document));
    List<Table> tables =
        designer.blueprints(spec, shop, List.of(), name -> true).stream()
            .map(TableBlueprint::table)
            .toList();
    tables.forEach(shop::add);
    bind(spec);
    return tables;
  }
}
