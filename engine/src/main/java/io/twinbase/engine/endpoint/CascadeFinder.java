package io.twinbase.engine.endpoint;

import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ledger.DeletedRecord.CascadedRow;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.Refusal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Follows foreign keys from the rows that a batch deletes, level by level, to every row that the
 * store would delete or change with them.
 */
final class CascadeFinder {
  /** By record, each row after its cause. */
  final Map<Key, List<CascadedRow>> found = new LinkedHashMap<>();

  /** The records whose delete would reach further than the rules allow. */
  final Map<Key, Refusal> forbidden = new LinkedHashMap<>();

  private final Catalog catalog;
  private final CascadeRules rules;
  private final DeletedRowReader reader;
  private final Set<Links.Link> accountedFor;

  /**
   * A row that is going to be deleted.
   *
   * @param record the record whose write deletes it
   * @param deletesRecord false if that write only removes elements
   */
  record Doomed(Key record, boolean deletesRecord, Links.Link link, Row row) {}

  /** {@code accountedFor} are the rows that the batch itself deletes or moves. */
  CascadeFinder(
      Catalog catalog, CascadeRules rules, DeletedRowReader reader, Set<Links.Link> accountedFor) {
    this.catalog = catalog;
    this.rules = rules;
    this.reader = reader;
    this.accountedFor = new HashSet<>(accountedFor);
  }

  void follow(List<Doomed> deleted) {
    for (List<Doomed> level = deleted; !level.isEmpty(); ) {
      List<Doomed> next = new ArrayList<>();
      level.stream()
          .collect(
              Collectors.groupingBy(
                  doomed -> doomed.link().table(), LinkedHashMap::new, Collectors.toList()))
          .forEach(
              (table, parents) ->
                  CascadeRules.actingOn(catalog, table)
                      .forEach(key -> next.addAll(follow(key, parents))));
      level = next;
    }
  }

  /** Returns the rows that one foreign key deletes. */
  private List<Doomed> follow(ForeignKey key, List<Doomed> parents) {
    Table table = catalog.describe(key.table()).orElse(null);
    if (table == null) {
      return List.of();
    }
    boolean reset = key.onDelete() == ForeignKey.Action.RESET;
    boolean whole =
        !reset && parents.stream().anyMatch(row -> rules.allows(key, row.deletesRecord()));
    Map<Key, Doomed> byValue = new LinkedHashMap<>();
    parents.forEach(parent -> byValue.put(parent.row().key(key.parentColumns()), parent));
    byValue.keySet().removeIf(Key::hasNull);
    Map<Key, List<Row>> children =
        RowTrees.byJoinValue(
            List.copyOf(byValue.keySet()),
            key.columns(),
            values ->
                whole
                    ? reader.lockAndRead(table, key.columns(), values)
                    : reader.keysOf(table, key.columns(), values));
    List<Doomed> doomed = new ArrayList<>();
    List<Links.Link> reached = new ArrayList<>();
    byValue.forEach(
        (value, parent) -> {
          for (Row row : children.getOrDefault(value, List.of())) {
            // A table without a key may hold equal rows, so those count only after this pass.
            Links.Link identity =
                new Links.Link(
                    table.name(),
                    row.key(table.key().isEmpty() ? row.header().names() : table.key()),
                    false);
            if (accountedFor.contains(identity)) {
              continue;
            } else if (!rules.allows(key, parent.deletesRecord())) {
              forbidden.putIfAbsent(parent.record(), refusal(key, parent));
              return;
            }
            Links.Link link = new Links.Link(table.name(), row.key(table.key()), false);
            found
                .computeIfAbsent(parent.record(), unused -> new ArrayList<>())
                .add(new CascadedRow(link, parent.link(), row, reset, Row.EMPTY, List.of(), null));
            if (!reset) {
              reached.add(identity);
              doomed.add(new Doomed(parent.record(), parent.deletesRecord(), link, row));
            }
          }
        });
    accountedFor.addAll(reached);
    return doomed;
  }

  private static Refusal refusal(ForeignKey key, Doomed parent) {
    return new Refusal(
        Refusal.Kind.BLOCKED,
        (parent.deletesRecord() ? "deleting the record" : "removing an element")
            + " would cascade into rows of "
            + key.table()
            + ", which "
            + (parent.deletesRecord() ? "is not mapped" : "is not embedded")
            + "; delete those rows first, allow it with 'cascade: true', or put the "
            + (parent.deletesRecord() ? "record" : "element")
            + " back");
  }
}
