package io.twinbase.engine.report;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Template;
import io.twinbase.engine.sync.Wired;
import io.twinbase.spi.DocumentStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How one table's rows become part of a record.
 *
 * @param field where they stand in their parent; empty for the root, and for a flattened row
 * @param join each of its columns that ties it to its parent, with the parent's
 */
public record Outline(
    String table,
    String field,
    Style style,
    boolean writable,
    Map<String, String> join,
    List<Item> columns,
    List<Outline> embeds) {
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
      String column, String type, String field, boolean key, boolean writable, Rule rule) {}

  public static Outline of(Wired wired) {
    Mapping mapping = wired.mapping();
    boolean hasIds =
        wired.endpoints().get(mapping.columnSide().other()).store() instanceof DocumentStore;
    Template format = mapping.ids().format();
    List<Binding> key = mapping.root().key();
    return of(
        mapping.root(),
        mapping.sends(mapping.columnSide().other()),
        part ->
            !hasIds || wired.identities().generatesIds()
                ? part.field()
                : format != null
                    ? DocumentStore.ID + " as " + format
                    : key.size() > 1 ? DocumentStore.ID + "." + part.name() : DocumentStore.ID);
  }

  private static Outline of(Node node, boolean written, Function<Binding, String> keyField) {
    boolean writable = written && Stream.of(Operation.values()).anyMatch(node::allows);
    Map<String, String> join = new LinkedHashMap<>();
    IntStream.range(0, node.join().columns().size())
        .forEach(i -> join.put(node.join().columns().get(i), node.join().parentColumns().get(i)));
    List<Item> columns =
        Stream.concat(
                node.key().stream().map(part -> item(part, keyField.apply(part), true, writable)),
                node.fields().stream()
                    .filter(binding -> binding.role() != Binding.Role.ROW_KEY)
                    .map(binding -> item(binding, binding.field(), false, writable)))
            .toList();
    return new Outline(
        node.table().name(),
        node.isFlat() ? "" : node.name(),
        styleOf(node),
        writable,
        join,
        columns,
        node.embeds().stream().map(embed -> of(embed, written, Binding::field)).toList());
  }

  private static Item item(Binding binding, String field, boolean key, boolean writable) {
    return new Item(
        binding.column().name(),
        binding.column().declared(),
        field,
        key,
        writable && !binding.derived(),
        binding.rule());
  }

  private static Style styleOf(Node node) {
    return switch (node.form().style()) {
      case FLAT -> Style.FLAT;
      case VALUE -> Style.VALUES;
      case OBJECT ->
          node.kind() == Node.Kind.ROOT
              ? Style.RECORD
              : node.kind() == Node.Kind.CHILDREN ? Style.ARRAY : Style.OBJECT;
    };
  }
}
