package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Selection;
import io.twinbase.core.reconcile.ChangeTimes;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.ChangeHistory;
import io.twinbase.engine.ledger.ChangeHistory.Touch;
import io.twinbase.engine.ledger.Links;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Matches the changes that a SQL store has reported, by table, key and column, with fields. */
final class ColumnMatcher implements FieldTimes.Matcher {
  private final Mapping mapping;
  private final boolean isMirror;
  private final RowLocator locator;
  private final Map<RowPath, Key> formerKeys = new HashMap<>();
  private final List<Touch> vague = new ArrayList<>();
  private final Map<String, Map<Key, List<Touch>>> byRow = new HashMap<>();

  /** {@code seenRows} gives the keys of rows that are gone, which the locator cannot know. */
  ColumnMatcher(
      Mapping mapping,
      boolean isMirror,
      List<Touch> touches,
      RowLocator locator,
      Map<Links.Link, RowPath> seenRows) {
    this.mapping = mapping;
    this.isMirror = isMirror;
    this.locator = locator;
    seenRows.forEach((link, path) -> formerKeys.put(path, link.row()));
    for (Touch touch : touches) {
      ChangeHistory.Target target = touch.target();
      (target.kind() == ChangeHistory.Kind.ANYTHING
              ? vague
              : byRow
                  .computeIfAbsent(target.table(), table -> new LinkedHashMap<>())
                  .computeIfAbsent(target.row(), row -> new ArrayList<>()))
          .add(touch);
    }
  }

  @Override
  public Stream<ChangeTimes.Edit> edits(Field field) {
    return Stream.concat(
        vague.stream().map(touch -> new ChangeTimes.Edit(touch.at(), false)), namedEdits(field));
  }

  private Stream<ChangeTimes.Edit> namedEdits(Field field) {
    Node node = mapping.node(field.row());
    Optional<Node> ordered = mapping.ordered(field);
    if (ordered.isPresent()) {
      Node embed = ordered.get();
      return touching(
          embed,
          touchesOf(embed.table().name(), Optional.empty()),
          column -> decidesMembership(embed, column) || isOrder(embed, column));
    }
    Stream<Touch> touches =
        field.row().isRoot()
            ? touchesOf(ChangeHistory.ROOT, Optional.of(Key.NONE))
            : touchesOf(
                node.table().name(),
                locator
                    .locate(field.row())
                    .or(() -> Optional.ofNullable(formerKeys.get(field.row()))));
    Optional<Binding> binding = mapping.binding(field);
    return touching(
        node,
        touches,
        column ->
            field.isExistence()
                ? !isMirror && decidesMembership(node, column)
                : binding.filter(bound -> isColumnOf(bound, column)).isPresent());
  }

  /** Where the row's key is not known, a change to any row of the table counts. */
  private Stream<Touch> touchesOf(String table, Optional<Key> row) {
    Map<Key, List<Touch>> rows = byRow.getOrDefault(table, Map.of());
    return row.map(key -> rows.getOrDefault(key, List.of()).stream())
        .orElseGet(() -> rows.values().stream().flatMap(List::stream));
  }

  private Stream<ChangeTimes.Edit> touching(
      Node node, Stream<Touch> touches, Predicate<String> concerns) {
    return touches.flatMap(
        touch -> {
          List<String> columns = touch.target().columns();
          return columns == null
                  || columns.stream().map(name -> presentName(node, name)).anyMatch(concerns)
              ? Stream.of(new ChangeTimes.Edit(touch.at(), columns != null))
              : Stream.empty();
        });
  }

  /** A change may have been reported before its column was renamed. */
  private String presentName(Node node, String reported) {
    return node.table().columns().stream()
        .filter(column -> !isMirror && column.lineage().formerNames().contains(reported))
        .map(Column::name)
        .findFirst()
        .orElse(reported);
  }

  private boolean isColumnOf(Binding binding, String column) {
    return isMirror
        ? binding.field().equalsIgnoreCase(column)
        : binding.column().name().equals(column);
  }

  private static boolean isOrder(Node embed, String column) {
    return embed.form().order() != null && embed.form().order().column().name().equals(column);
  }

  /** Whether an update of a column can bring a row into the record, or take the row out. */
  private static boolean decidesMembership(Node node, String column) {
    Selection selection = node.selection();
    return selection.where() != null
        || selection.match().has(column)
        || (selection.softDelete() != null && selection.softDelete().column().name().equals(column))
        || node.join().columns().contains(column)
        || node.key().stream().anyMatch(binding -> binding.column().name().equals(column));
  }
}
