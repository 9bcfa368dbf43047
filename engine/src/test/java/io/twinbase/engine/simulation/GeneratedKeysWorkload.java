package io.twinbase.engine.simulation;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Documents with ids of their own, elements without keys, and arrays in order. Each must get
 * exactly one row.
 */
final class GeneratedKeysWorkload implements Workload {
  private static final Comparator<Row> BY_ID =
      Comparator.comparing(item -> item.key(List.of("id")));
  private static final Comparator<Row> BY_PLACE =
      Comparator.comparing(item -> item.key(List.of("place", "id")));

  private final Set<Value> texts = new LinkedHashSet<>();
  private final Map<Key, Key> parents = new TreeMap<>();
  private final SimulatedEnvironment environment;
  private final boolean ordered;
  private int edits;
  private int sames;

  /** Only lists whose items are not {@code ordered} can take the short path. */
  GeneratedKeysWorkload(SimulatedEnvironment environment, boolean ordered) {
    this.ordered = ordered;
    this.environment = environment;
    MemoryServer sql = environment.servers.first();
    Column key = new Column("id", ColumnType.Whole.signed(64), "", false, false, true);
    sql.define(
        TestValues.table(
            "lists",
            List.of(TestValues.foreignKey("lists", "parent", "lists")),
            key,
            integer("parent")));
    sql.define(
        TestValues.table(
            "items",
            List.of(TestValues.foreignKey("items", "list_id", "lists")),
            key,
            integer("list_id"),
            integer("place"),
            varchar("text")));
  }

  @Override
  public String mappings() {
    return "  lists: {between: [sql.lists, docs.lists], embed: {items: {table: items%s}}}\n"
        .formatted(ordered ? ", order: place" : "");
  }

  @Override
  public void check(LedgerContents ledger) {
    assertThat(ledger.conflicts())
        .as("false conflicts")
        .noneMatch(logged -> logged.mapping().equals("lists"));
    if (!parents.isEmpty()) {
      environment.trace.reach(SimulationTrace.Milestone.KEY_GENERATED);
    }
    MemoryServerContents tables = environment.servers.first().contents();
    Map<Key, Row> documents = environment.servers.second().contents().of("lists");
    assertThat(tables.of("lists")).hasSameSizeAs(documents).hasSize(parents.size());
    documents.forEach(
        (id, document) -> {
          Value row = document.get("id");
          assertThat(tables.of("lists").get(Key.of(row)).get("parent"))
              .isEqualTo(documents.getOrDefault(parents.get(id), Row.EMPTY).get("id"));
          assertThat(
                  tables.of("items").values().stream()
                      .filter(item -> item.get("list_id").equals(row))
                      .sorted(ordered ? BY_PLACE : BY_ID)
                      .map(item -> item.only(Set.of("id", "text")::contains)))
              .containsExactlyElementsOf(itemsInRowOrder(document));
        });
    assertThat(
            tables.of("items").values().stream()
                .map(item -> item.get("text"))
                .filter(text -> !text.equals(TestValues.text("same"))))
        .containsExactlyInAnyOrderElementsOf(texts);
    assertThat(tables.of("items").values())
        .filteredOn(item -> item.get("text").equals(TestValues.text("same")))
        .hasSize(sames);
  }

  /** In an array without an order, {@code place} is an ordinary field. */
  private List<Row> itemsInRowOrder(Row document) {
    List<Row> items = SimulatedShopSchema.elements(document, "items");
    return ordered
        ? items
        : items.stream()
            .map(item -> item.only(name -> !name.equals("place")))
            .sorted(BY_ID)
            .toList();
  }

  private Value newText() {
    Value text = TestValues.text("v" + edits);
    texts.add(text);
    return text;
  }

  @Override
  public void edit() {
    edits++;
    if (environment.random.nextInt(4) == 0) {
      environment.servers.first().change(this::append);
    } else {
      environment.servers.second().change(contents -> editDocuments(contents.of("lists")));
    }
  }

  private void append(MemoryServerContents tables) {
    tables.of("lists").keySet().stream()
        .skip(environment.random.nextInt(3))
        .findFirst()
        .ifPresent(
            list -> {
              Value id = environment.servers.first().nextKey();
              tables
                  .of("items")
                  .put(
                      Key.of(id),
                      Row.of(List.of("list_id"), list)
                          .with("id", id)
                          .with("place", new Value.Int(1000L * edits))
                          .with("text", newText()));
            });
  }

  private void editDocuments(Map<Key, Row> lists) {
    Key id = Key.of(TestValues.text("d" + environment.random.nextInt(3)));
    if (!lists.containsKey(id)) {
      Key parent = lists.keySet().stream().findFirst().orElse(Key.of(NULL));
      parents.put(id, parent);
      lists.put(id, Row.of(List.of("_id"), id).with("parent", parent.parts().get(0)));
    }
    List<Row> items = new ArrayList<>(SimulatedShopSchema.elements(lists.get(id), "items"));
    int at = environment.random.nextInt(items.size() + 1);
    switch (environment.random.nextInt(5)) {
      case 0 -> Collections.shuffle(items, environment.random);
      case 1 -> {
        sames++;
        items.add(at, TestValues.row("{'text': 'same'}"));
      }
      case 2 -> {
        if (at < items.size() && texts.remove(items.get(at).get("text"))) {
          items.set(at, items.get(at).with("text", newText()));
        }
      }
      default -> items.add(at, Row.EMPTY.with("text", newText()));
    }
    lists.put(id, SimulatedShopSchema.withElements(lists.get(id), "items", items));
  }
}
