package io.twinbase.engine.simulation;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import io.twinbase.testkit.memory.SimulatedServerLimitation;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Shelves and books in two mappings. Deleting a shelf cascades to its books without a log entry. A
 * book's slot is unique only in its table, so documents can swap slots or claim the same one.
 */
final class CascadeWorkload implements Workload {
  private static final int BOOKS = 6;

  private final SimulatedEnvironment environment;
  private final LostWriteOracle lostWriteOracle;
  private final MemoryServer sql;
  private final MemoryServer docs;
  private int shelves;

  CascadeWorkload(SimulatedEnvironment environment, LostWriteOracle lostWriteOracle) {
    this.environment = environment;
    this.lostWriteOracle = lostWriteOracle;
    sql = environment.servers.first();
    docs = environment.servers.second();
    sql.enable(SimulatedServerLimitation.SILENT_CASCADES);
    sql.define(TestValues.table("shelves", List.of(), integer("id")));
    sql.define(
        new Table(
            "books",
            List.of(integer("id"), integer("shelf_id"), integer("slot"), varchar("text")),
            List.of("id"),
            List.of(List.of("slot")),
            List.of(
                new ForeignKey(
                    "books",
                    List.of("shelf_id"),
                    "shelves",
                    List.of("id"),
                    ForeignKey.Action.CASCADE,
                    ForeignKey.Action.REFUSE))));
    sql.change(
        tables -> {
          addShelf(tables);
          addShelf(tables);
          IntStream.range(0, BOOKS).forEach(unused -> addBook(tables, "id"));
        });
    sql.publish();
  }

  @Override
  public String mappings() {
    return """
      books: {between: [sql.books, docs.books]}
      shelves: {between: [sql.shelves, docs.shelves]}
    """;
  }

  @Override
  public void edit() {
    boolean inSql = environment.random.nextBoolean();
    (inSql ? sql : docs)
        .change(
            contents -> {
              Map<Key, Row> books = contents.of("books");
              switch (environment.random.nextInt(7)) {
                case 0, 1 -> addBook(contents, inSql ? "id" : "_id");
                case 2 -> editBook(books, book -> lostWriteOracle.edit(book, "text"));
                case 3 -> editBook(books, book -> book.with("slot", freeSlot(books)));
                case 4 -> swapSlots(books);
                case 5 ->
                    lostWriteOracle
                        .pick(contents.of("shelves").keySet())
                        .ifPresent(
                            shelf ->
                                editBook(
                                    books, book -> book.with(Row.of(List.of("shelf_id"), shelf))));
                default -> {
                  if (inSql) {
                    replaceShelf(contents);
                  } else {
                    lostWriteOracle
                        .pick(books.keySet())
                        .map(books::remove)
                        .ifPresent(lostWriteOracle::discard);
                  }
                }
              }
            });
  }

  private void addShelf(MemoryServerContents tables) {
    Key key = Key.of(++shelves);
    tables.of("shelves").put(key, Row.of(List.of("id"), key));
  }

  private void replaceShelf(MemoryServerContents tables) {
    Key shelf = lostWriteOracle.pick(tables.of("shelves").keySet()).orElseThrow();
    tables.of("shelves").remove(shelf);
    for (Row book : List.copyOf(tables.of("books").values())) {
      if (Key.of(book.get("shelf_id")).equals(shelf)) {
        lostWriteOracle.discard(tables.of("books").remove(Key.of(book.get("id"))));
      }
    }
    addShelf(tables);
  }

  private void addBook(MemoryServerContents contents, String idField) {
    Map<Key, Row> books = contents.of("books");
    Key key = Key.of(environment.random.nextInt(BOOKS));
    lostWriteOracle
        .pick(contents.of("shelves").keySet())
        .filter(shelf -> !books.containsKey(key))
        .ifPresent(
            shelf ->
                books.put(
                    key,
                    Row.of(List.of(idField), key)
                        .with(Row.of(List.of("shelf_id"), shelf))
                        .with("slot", freeSlot(books))
                        .with("text", lostWriteOracle.newText())));
  }

  private void editBook(Map<Key, Row> books, UnaryOperator<Row> edit) {
    lostWriteOracle
        .pick(books.keySet())
        .ifPresent(key -> books.put(key, edit.apply(books.get(key))));
  }

  private void swapSlots(Map<Key, Row> books) {
    if (!books.isEmpty()) {
      Key one = lostWriteOracle.pick(books.keySet()).orElseThrow();
      Key other = lostWriteOracle.pick(books.keySet()).orElseThrow();
      Value slot = books.get(one).get("slot");
      books.put(one, books.get(one).with("slot", books.get(other).get("slot")));
      books.put(other, books.get(other).with("slot", slot));
    }
  }

  private Value freeSlot(Map<Key, Row> books) {
    Value slot = new Value.Int(environment.random.nextInt(2 * BOOKS));
    return books.values().stream().anyMatch(book -> book.get("slot").equals(slot)) ? NULL : slot;
  }

  /** Frees the book's slot, and puts the book on a shelf that exists. */
  @Override
  public void fix(LedgerContents.Parked parked) {
    if (parked.mapping().equals("books")) {
      Row shelf = Row.of(List.of("shelf_id"), sql.contents().of("shelves").firstKey());
      docs.change(
          documents ->
              documents
                  .of("books")
                  .computeIfPresent(
                      parked.key(), (key, book) -> book.with("slot", NULL).with(shelf)));
    }
  }

  @Override
  public void check(LedgerContents ledger) {
    SimulatedShopSchema.assertMirrored(sql, docs, "shelves");
    SimulatedShopSchema.assertMirrored(sql, docs, "books");
  }
}
