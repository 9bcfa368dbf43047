package io.twinbase.engine.report;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.ReversibleTextPattern;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.spi.DocumentStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Describes how one table's rows become part of a record.
 *
 * @param field the field of the parent that holds the rows; empty for the root, and for a flattened
 *     row
 * @param join each column that joins the table to its parent, with the parent's column
 */
public record MappedTableJoinOutline(
    String table,
    String field,
    Style style,
    boolean writable,
    Map<String, String> join,
    List<Item> columns,
    List<MappedTableJoinOutline> embeds) {
  /** What the rows become. */
  public enum Style {
    RECORD,
    OBJECT,
    ARRAY,
    VALUES,
    FLAT
  }

  /** One column, and the field that holds it. */
  public record Item(
      String column, String type, String field, boolean key, boolean writable, ConflictRule rule) {}

  public static MappedTableJoinOutline of(StoreBoundMapping plan) {
    Mapping mapping = plan.mapping();
    boolean hasIds =
        plan.endpoints().get(mapping.columnSide().other()).store() instanceof DocumentStore;
    ReversibleTextPattern format = mapping.ids().format();
    List<ColumnBinding> key = mapping.root().key();
    return of(
        mapping.root(),
        mapping.sends(mapping.columnSide().other()),
        part ->
            !hasIds || plan.keyResolver().generatesIds()
                ? part.field()
                : format != null
                    ? DocumentStore.ID + " as " + format
                    : key.size() > 1 ? DocumentStore.ID + "." + part.name() : DocumentStore.ID);
  }

  private static MappedTableJoinOutline of(
      TableNode node, boolean written, Function<ColumnBinding, String> keyField) {
    boolean writable = written && Stream.of(RowOperation.values()).anyMatch(node::allows);
    Map<String, String> join = new LinkedHashMap<>();
    IntStream.range(0, node.join().columns().size())
        .forEach(i -> join.put(node.join().columns().get(i), node.join().parentColumns().get(i)));
    List<Item> columns =
        Stream.concat(
                node.key().stream().map(part -> item(part, keyField.apply(part), true, writable)),
                node.fields().stream()
                    .filter(binding -> binding.role() != ColumnBinding.Role.ROW_KEY)
                    .map(binding -> item(binding, binding.field(), false, writable)))
            .toList();
    return new MappedTableJoinOutline(
        node.table().name(),
        node.isFlat() ? "" : node.name(),
        styleOf(node),
        writable,
        join,
        columns,
        node.embeds().stream().map(embed -> of(embed, written, ColumnBinding::field)).toList());
  }

  private static Item item(ColumnBinding binding, String field, boolean key, boolean writable) {
    return new Item(
        binding.column().name(),
        binding.column().declared(),
        field,
        key,
        writable && !binding.derived(),
        binding.rule());
  }

  private static Style styleOf(TableNode node) {
    return switch (node.form().style()) {
      case FLAT -> Style.FLAT;
      case VALUE -> Style.VALUES;
      case OBJECT ->
          node.kind() == TableNode.Kind.ROOT
              ? Style.RECORD
              : node.kind() == TableNode.Kind.CHILDREN ? Style.ARRAY : Style.OBJECT;
    };
  }
}
