package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.BackReferences;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the stored rows of many records, with one select for each table. */
final class RecordRowsReader {
  private final TableRecordMapper mapper;
  private final TableStore.Reader reader;
  private final Selector selector;

  /** Selects rows of a node's table. */
  interface Selector {
    List<Row> select(TableNode node, List<String> by, Collection<Key> values);
  }

  private static final class Tree {
    final Key record;
    final Optional<Key> key;
    final RecordContent.Editor rows = RecordContent.ABSENT.edit();
    // These sets are nearly always empty, so they are allocated only when needed.
    Set<RowPath> flagged = Set.of();
    Set<BackReferences.BackReference> unshown = Set.of();
    boolean departed;

    Tree(Key record, Optional<Key> key) {
      this.record = record;
      this.key = key;
    }

    static <T> Set<T> adding(Set<T> set, T element) {
      Set<T> own = set.isEmpty() ? new LinkedHashSet<>() : set;
      own.add(element);
      return own;
    }
  }

  private record Placed(Tree tree, RowPath path, Row row) {}

  RecordRowsReader(TableRecordMapper mapper, TableStore.Reader reader, Selector selector) {
    this.mapper = mapper;
    this.reader = reader;
    this.selector = selector;
  }

  /** Returns a reader that throws a {@link StoreRefusedException} before it fetches too much. */
  static RecordRowsReader withSizeLimit(
      TableRecordMapper mapper, int records, TableStore.Reader reader, Selector selector) {
    ReadSizeLimiter limiter = new ReadSizeLimiter(records);
    return new RecordRowsReader(
        mapper,
        reader,
        (node, by, values) -> {
          reader.measure(mapper.table(node), by, values, limiter);
          return selector.select(node, by, values);
        });
  }

  /**
   * Reads the rows of distinct records. The visitor then gets each record in turn, with rows that
   * are empty if {@code rowKeys} has no key for it.
   */
  void read(
      Collection<Key> records,
      Function<Key, Optional<Key>> rowKeys,
      BiConsumer<Key, StoredRecordRows> visitor) {
    List<Tree> trees = new ArrayList<>(records.size());
    Map<Key, Tree> byRow = new LinkedHashMap<>(2 * records.size());
    for (Key record : records) {
      Tree tree = new Tree(record, rowKeys.apply(record));
      trees.add(tree);
      tree.key.ifPresent(key -> byRow.put(key, tree));
    }
    TableNode root = mapper.root();
    List<String> key = mapper.table(root).key();
    List<Placed> roots = new ArrayList<>();
    for (Row row : selector.select(root, key, byRow.keySet())) {
      // Keys are matched here because the store may treat 'apple' and 'Apple' as equal, but they
      // are two records.
      Tree tree = byRow.get(row.key(key));
      if (tree != null) {
        requireValidKey(row, key);
        boolean matches = mapper.selection(root).matches(row);
        tree.departed |= !matches || mapper.selection(root).isFlagged(row);
        if (matches) {
          put(root, new Placed(tree, RowPath.ROOT, row), roots);
        }
      }
    }
    placeEmbeds(root, roots);
    for (Tree tree : trees) {
      visitor.accept(
          tree.record,
          new StoredRecordRows(
              tree.key, tree.rows.done(), tree.flagged, tree.unshown, tree.departed));
    }
  }

  /** No other store can name a record whose key is invalid, so the record is parked unread. */
  private static void requireValidKey(Row row, List<String> key) {
    for (int i = 0; i < key.size(); i++) {
      if (row.get(key.get(i)) instanceof Value.Invalid invalid) {
        throw new StoreRefusedException(invalid.misfit().in(key.get(i)));
      }
    }
  }

  /** An element with NULL in its primary key, which SQLite allows, would pass for a new one. */
  private static void requireKey(Table table, Row row) {
    for (String column : table.key()) {
      if (row.get(column) == NULL && table.hasPrimaryKey()) {
        throw new StoreRefusedException(
            StoreRefusedException.Kind.MISFIT,
            "table "
                + table.name()
                + " has a row with NULL in key column "
                + column
                + "; give that row a key, or delete it");
      }
    }
  }

  /**
   * Adds a row to its record. A soft-deleted row is kept so that it can be revived, unless another
   * row has its path.
   */
  private void put(TableNode node, Placed placed, List<Placed> level) {
    boolean flagged = mapper.selection(node).isFlagged(placed.row());
    if (!placed.tree().rows.view().has(placed.path())) {
      placed.tree().rows.put(placed.path(), placed.row());
      level.add(placed);
      if (flagged) {
        placed.tree().flagged = Tree.adding(placed.tree().flagged, placed.path());
      }
    } else if (!flagged) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT,
          "table "
              + node.table().name()
              + " has more than one row for "
              + (placed.path().isRoot() ? "its key" : placed.path())
              + "; delete all but one of those rows");
    }
  }

  private void placeEmbeds(TableNode node, List<Placed> parents) {
    for (TableNode embed : node.embeds()) {
      List<String> parentColumns = embed.join().parentColumns();
      Map<Key, List<Row>> joined = join(embed, parents.stream().map(Placed::row));
      Function<Row, Optional<Row>> followed =
          follow(embed, joined.values().stream().flatMap(List::stream));
      List<Placed> children = new ArrayList<>();
      for (Placed parent : parents) {
        List<Row> rows = new ArrayList<>();
        for (Row row : joined.getOrDefault(parent.row().key(parentColumns), List.of())) {
          followed
              .apply(row)
              .ifPresentOrElse(
                  rows::add,
                  () ->
                      parent.tree().unshown =
                          Tree.adding(
                              parent.tree().unshown,
                              new BackReferences.BackReference(
                                  embed.table().name(), row.key(embed.table().key()), false)));
        }
        place(embed, parent, rows, children);
      }
      placeEmbeds(embed, children);
    }
  }

  private void place(TableNode embed, Placed parent, List<Row> rows, List<Placed> level) {
    if (embed.form().identity() != EmbedLayout.Identity.TABLE_KEY) {
      rows.sort(
          Comparator.comparing(embed.selection()::isFlagged)
              .thenComparing(StoredRecordRows.inOrder(embed)));
    }
    Map<Key, Integer> counts = new HashMap<>();
    for (Row row : rows) {
      requireKey(embed.table(), row);
      List<Value> parts = new ArrayList<>();
      embed
          .key()
          .forEach(binding -> parts.add(mapper.read(binding, row.get(binding.column().name()))));
      if (embed.form().identity() == EmbedLayout.Identity.COUNTED) {
        parts.add(new Value.Int(counts.merge(new Key(parts), 1, Integer::sum)));
      }
      put(
          embed,
          new Placed(parent.tree(), parent.path().child(embed.name(), new Key(parts)), row),
          level);
    }
  }

  /**
   * Adds the referenced row's columns to a link table's row, or drops the row if the referenced row
   * does not belong to the embed.
   */
  private Function<Row, Optional<Row>> follow(TableNode embed, Stream<Row> links) {
    if (embed.form().link() == EmbedLayout.Link.NONE
        || (!embed.form().borrows()
            && embed.embeds().get(0).selection().equals(TableNodeRowFilter.ALL))) {
      return Optional::of;
    }
    TableNode target = embed.embeds().get(0);
    Map<Key, List<Row>> targets = join(target, links);
    return row ->
        targets.getOrDefault(row.key(target.join().parentColumns()), List.of()).stream()
            .findFirst()
            .map(
                referenced -> {
                  Map<String, Value> values = new LinkedHashMap<>(row.values());
                  target
                      .table()
                      .columns()
                      .forEach(
                          column ->
                              values.put(
                                  EmbedLayout.borrowed(column).name(),
                                  referenced.get(column.name())));
                  return new Row(values);
                });
  }

  /**
   * Selects the rows that belong to an embed, grouped by the values that join them to their
   * parents.
   */
  private Map<Key, List<Row>> join(TableNode embed, Stream<Row> parents) {
    List<Key> values =
        parents
            .map(parent -> parent.key(embed.join().parentColumns()))
            .filter(value -> !value.hasNull())
            .distinct()
            .toList();
    List<String> columns = embed.join().columns();
    Map<Key, List<Row>> joined =
        byJoinValue(values, columns, some -> selector.select(embed, columns, some));
    for (Key value : embed.kind() == TableNode.Kind.POINTED_AT ? values : List.<Key>of()) {
      joined.computeIfAbsent(value, unused -> selector.select(embed, columns, List.of(value)));
    }
    if (!embed.selection().equals(TableNodeRowFilter.ALL)) {
      Predicate<Row> belongs = belonging(embed, joined.values().stream().flatMap(List::stream));
      joined.replaceAll((value, rows) -> rows.stream().filter(belongs).toList());
    }
    return joined;
  }

  /**
   * Groups selected rows by the value that selected them. A foreign key matches by the store's
   * equality. If that proves looser than Twinbase's, each value is selected separately.
   */
  static Map<Key, List<Row>> byJoinValue(
      List<Key> values, List<String> columns, Function<List<Key>, List<Row>> select) {
    Map<Key, List<Row>> joined =
        new HashMap<>(
            select.apply(values).stream().collect(Collectors.groupingBy(row -> row.key(columns))));
    if (!new HashSet<>(values).containsAll(joined.keySet())) {
      values.forEach(value -> joined.put(value, select.apply(List.of(value))));
    }
    return joined;
  }

  private Predicate<Row> belonging(TableNode embed, Stream<Row> rows) {
    TableNodeRowFilter selection = embed.selection();
    List<String> key = embed.table().key();
    Predicate<Row> matches =
        row -> selection.matches(row) && (embed.isOwned() || !selection.isFlagged(row));
    if (selection.where() == null) {
      return matches;
    }
    Set<Key> inside =
        reader.matching(
            embed.table(), rows.map(row -> row.key(key)).distinct().toList(), selection.where());
    return matches.and(row -> inside.contains(row.key(key)));
  }
}
