package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.foreignKey;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.table;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The simulated schema: orders that nest two levels deep and point at a customer, and a dial with
 * one field.
 */
final class SimulatedShopSchema {
  static final String CONFIGURATION =
      """
      name: simulation
      stores: {sql: "memory:", docs: "memory:"}
      mappings:
        orders:
          between: [sql.orders, docs.orders]
          merge: {total: sum}
          embed:
            customer: {table: customers}
            lines: {table: lines, embed: {parts: {table: parts}}}
        customers:
          between: [docs.customers, sql.customers]
        dials:
          between: [sql.dials, docs.dials]
      """;

  /** A column that {@link #WITH_EXCLUDED_COLUMNS} leaves out, and a field that it does not know. */
  static final String EXCLUDED = "secret";

  static final String UNMAPPED = "own";

  /** The column that distinguishes the lines which SQL has inserted under the same key. */
  static final String GENERATION = "generation";

  static final String WITH_EXCLUDED_COLUMNS =
      CONFIGURATION
          .replaceAll("\\{table: (lines|parts)", "$0, exclude: [secret]")
          .replace("    merge:", "    exclude: [secret]\n    merge:");

  /** Orders up to this id are never deleted, so their sums must come out exact. */
  static final int LASTING_ORDERS = 2;

  /** The name under which the engine writes to the stores. */
  static final String WRITER = "w";

  static final int ORDERS = 5;
  static final int CUSTOMERS = 2;
  static final Key DIAL = Key.of(1);

  private SimulatedShopSchema() {}

  static Config load(Path folder, String configuration) throws IOException {
    return Config.load(Files.writeString(folder.resolve("twinbase.yaml"), configuration));
  }

  static OpenStores.Opener opener(MemoryServer sql, MemoryServer docs) {
    return (config, store) ->
        store.name().equals("sql") ? sql.asTables(WRITER) : docs.asDocuments(WRITER);
  }

  static void create(MemoryServer sql) {
    sql.define(table("customers", List.of(), integer("id"), varchar("text")));
    sql.define(
        table(
            "orders",
            List.of(foreignKey("orders", "customer_id", "customers")),
            integer("id"),
            integer("customer_id"),
            varchar("text"),
            varchar("memo"),
            integer("total"),
            integer("revision")));
    sql.define(
        table(
            "lines",
            List.of(foreignKey("lines", "order_id", "orders")),
            integer("id"),
            integer("order_id"),
            varchar("text")));
    sql.define(
        table(
            "parts",
            List.of(foreignKey("parts", "line_id", "lines")),
            integer("id"),
            integer("line_id"),
            varchar("text")));
    sql.define(table("dials", List.of(), integer("id"), varchar("text")));
    // This trigger changes every written row, which would loop forever if every store-generated
    // change were replicated.
    sql.trigger(
        "orders",
        row ->
            row.with(
                "revision",
                new Value.Int(
                    row.get("revision") instanceof Value.Int last ? last.value() + 1 : 1)));
    sql.change(
        tables -> {
          tables.of("dials").put(DIAL, TestValues.row("{'id': 1, 'text': 'start'}"));
          for (int id = 1; id <= LASTING_ORDERS; id++) {
            tables
                .of("customers")
                .put(Key.of(id), TestValues.row("{'id': %d, 'text': 'start'}".formatted(id)));
            tables
                .of("orders")
                .put(
                    Key.of(id),
                    TestValues.row(
                        "{'id': %d, 'customer_id': 1, 'text': 'start', 'total': 0}".formatted(id)));
          }
        });
    sql.publish();
  }

  static void addExcludedColumns(MemoryServer sql) {
    TableStore tables = sql.asTables("");
    Stream.of("orders", "lines", "parts")
        .forEach(table -> tables.addColumns(table, List.of(varchar(EXCLUDED))));
    tables.addColumns("lines", List.of(integer(GENERATION)));
  }

  /** The tables that the documents stand for. It shares no code with the engine. */
  static MemoryServerContents asTables(MemoryServerContents documents) {
    MemoryServerContents tables = new MemoryServerContents();
    for (String flat : List.of("customers", "dials", "orders")) {
      documents
          .of(flat)
          .forEach(
              (key, document) ->
                  tables
                      .of(flat)
                      .put(
                          key,
                          document
                              .with("id", document.get("_id"))
                              .only(name -> !List.of("_id", "lines", "customer").contains(name))));
    }
    for (Row order : documents.of("orders").values()) {
      for (Row line : elements(order, "lines")) {
        assertThat(
                tables
                    .of("lines")
                    .put(
                        Key.of(line.get("id")),
                        line.only(name -> !name.equals("parts"))
                            .with("order_id", order.get("_id"))))
            .as("a line in two orders")
            .isNull();
        for (Row part : elements(line, "parts")) {
          assertThat(
                  tables
                      .of("parts")
                      .put(Key.of(part.get("id")), part.with("line_id", line.get("id"))))
              .as("a part in two lines")
              .isNull();
        }
      }
    }
    return tables;
  }

  /** A table whose rows are an array, of the same name, in their parent's document. */
  record Embed(String table, String parentColumn) {
    List<Row> rowsUnder(MemoryServerContents tables, Key parent) {
      return tables.of(table).values().stream()
          .filter(row -> Key.of(row.get(parentColumn)).equals(parent))
          .toList();
    }
  }

  static Optional<Embed> embedOf(String table) {
    return switch (table) {
      case "orders" -> Optional.of(new Embed("lines", "order_id"));
      case "lines" -> Optional.of(new Embed("parts", "line_id"));
      default -> Optional.empty();
    };
  }

  /** An order's row with its lines and their parts. */
  static Row asDocument(MemoryServerContents tables, Row order) {
    return nest(tables, "orders", order);
  }

  private static Row nest(MemoryServerContents tables, String table, Row row) {
    return embedOf(table)
        .map(
            embed ->
                withElements(
                    row,
                    embed.table(),
                    embed.rowsUnder(tables, Key.of(row.get("id"))).stream()
                        .map(child -> nest(tables, embed.table(), child))
                        .toList()))
        .orElse(row);
  }

  /** Checks that a table and the collection of the same name hold the same flat records. */
  static void assertMirrored(MemoryServer sql, MemoryServer docs, String dataset) {
    Map<Key, Row> documents = docs.contents().of(dataset);
    assertThat(documents.keySet()).as(dataset).isEqualTo(sql.contents().of(dataset).keySet());
    sql.contents()
        .of(dataset)
        .forEach(
            (key, row) ->
                assertThat(row.differences(documents.get(key)))
                    .as("%s %s", dataset, key)
                    .isSubsetOf("id", "_id"));
  }

  static List<Row> elements(Row parent, String field) {
    return parent.get(field) instanceof Value.Array array
        ? array.elements().stream()
            .map(element -> new Row(((Value.Struct) element).fields()))
            .toList()
        : List.of();
  }

  static Row withElements(Row parent, String field, List<Row> elements) {
    return parent.with(
        field,
        new Value.Array(
            elements.stream().<Value>map(element -> new Value.Struct(element.values())).toList()));
  }
}
