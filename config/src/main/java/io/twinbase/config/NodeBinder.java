package io.twinbase.config;

import io.twinbase.config.Config.EmbedSpec;
import io.twinbase.config.Config.FieldSpec;
import io.twinbase.config.Config.MergeSpec;
import io.twinbase.config.Config.Shape;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Binds the fields and embeds of a mapping to the columns of one store. */
final class NodeBinder {
  private static final String ID = "_id";

  private final String store;
  private final Catalog catalog;
  private final boolean toDocuments;
  private final boolean showsDerived;

  /** Without {@code showsDerived}, nothing flows from the tables into documents. */
  NodeBinder(String store, Catalog catalog, boolean toDocuments, boolean showsDerived) {
    this.store = store;
    this.catalog = catalog;
    this.toDocuments = toDocuments;
    this.showsDerived = showsDerived;
  }

  Node root(Word table, Shape shape) {
    return node(
        table.saying(""),
        table(table),
        new Joins.Found(Node.Kind.ROOT, Node.Join.NONE),
        shape,
        false);
  }

  private Table table(Word name) {
    Table table = catalog.describe(name.text()).orElseThrow(() -> missing(name));
    if (table.key().isEmpty()) {
      throw name.problem(
          "Table "
              + store
              + "."
              + name.text()
              + " has no primary key, so its rows cannot be told apart.",
          "Add a primary key, or remove the mapping.");
    }
    return table;
  }

  private Problem missing(Word table) {
    return catalog.names().isEmpty()
        ? table.problem(
            "Store " + store + " has no tables, so no '" + table.text() + "'.",
            "Check that its URL names the right database or file.")
        : table.problem(
            "'" + table.text() + "' is not a table of " + store + ".",
            Word.suggestion(table.text(), catalog.names())
                + " If it was dropped, create it again.");
  }

  private Node node(Word name, Table table, Joins.Found joined, Shape shape, boolean derived) {
    boolean pointedAt = joined.kind() == Node.Kind.POINTED_AT;
    List<String> inherited = pointedAt ? List.of() : joined.join().columns();
    List<String> keyColumns =
        pointedAt
            ? List.of()
            : table.key().stream().filter(column -> !inherited.contains(column)).toList();
    Map<String, Word> renames = renames(table, shape, inherited);
    Set<String> excluded = exclusions(table, shape);

    List<Binding> key =
        keyColumns.stream()
            .map(column -> binding(table.column(column), renames, Binding.Role.LATEST))
            .toList();
    List<Binding> fields = new ArrayList<>();
    for (Column column : table.columns()) {
      Word rename = renames.get(column.name());
      boolean isKey = keyColumns.contains(column.name());
      boolean copiesId =
          isKey && joined.kind() == Node.Kind.ROOT && rename != null && !rename.text().equals(ID);
      boolean wanted =
          rename != null
              || (shape.others()
                  && !excluded.contains(column.name())
                  && !inherited.contains(column.name()));
      if (copiesId || (wanted && !isKey && column.generated())) {
        if (showsDerived) {
          fields.add(binding(column, renames, Binding.Role.DERIVED));
        }
      } else if (wanted && !isKey) {
        fields.add(binding(column, renames, Binding.Role.LATEST));
      }
    }
    shape.merges().forEach(merge -> applyMerge(merge, fields, derived));

    List<Node> embeds = shape.embeds().stream().map(embed -> embed(embed, table, derived)).toList();
    Set<String> read = new HashSet<>(joined.join().columns());
    fields.forEach(field -> read.add(field.name()));
    Set<String> written = new HashSet<>(read);
    written.addAll(table.key());
    for (Node embed : embeds) {
      read.addAll(embed.join().parentColumns());
      if (!embed.derived() && !written.containsAll(embed.join().parentColumns())) {
        throw name.problem(
            "The rows of '"
                + embed.name()
                + "' point at a column of "
                + table.name()
                + " that is not mapped.",
            "Map " + String.join(" and ", embed.join().parentColumns()) + " too.");
      }
    }

    Node node =
        new Node(
            name.text(),
            joined.kind(),
            derived,
            table.mapped(read),
            joined.join(),
            key,
            List.copyOf(fields),
            embeds);
    requireDistinctFields(name, node);
    return node;
  }

  private Node embed(EmbedSpec spec, Table parent, boolean parentDerived) {
    requirePath(spec.name());
    Table table = table(spec.table());
    Joins.Found joined = Joins.find(spec, parent, table);
    boolean derived = parentDerived || joined.kind() == Node.Kind.POINTED_AT;
    if (derived && !showsDerived) {
      throw spec.name()
          .problem(
              "'"
                  + spec.name().text()
                  + "' is a row pointed at, which is read-only, and this mapping only writes"
                  + " tables.",
              "Remove the embed.");
    }
    return node(spec.name(), table, joined, spec.shape(), derived);
  }

  private Map<String, Word> renames(Table table, Shape shape, List<String> inherited) {
    Map<String, Word> renames = new HashMap<>();
    for (FieldSpec field : shape.fields()) {
      String column = column(table, field.column());
      requirePath(field.field());
      if (inherited.contains(column)) {
        throw field
            .column()
            .problem(
                "Column "
                    + column
                    + " points at the parent, so an embedded row does not repeat it.",
                "Remove the field.");
      }
      if (renames.put(column, field.field()) != null) {
        throw field
            .column()
            .problem("Column " + column + " is mapped twice.", "Give it one field.");
      }
    }
    return renames;
  }

  private static Set<String> exclusions(Table table, Shape shape) {
    Set<String> excluded = new HashSet<>();
    for (Word word : shape.excluded()) {
      if (table.key().contains(column(table, word))) {
        throw word.problem(
            "Column " + word.text() + " is part of the key, so it cannot be left out.",
            "Remove it from 'exclude'.");
      }
      if (shape.fields().stream().anyMatch(field -> field.column().text().equals(word.text()))) {
        throw word.problem(
            "Column " + word.text() + " is under both 'fields' and 'exclude'.",
            "Remove it from one.");
      }
      excluded.add(word.text());
    }
    return excluded;
  }

  static String column(Table table, Word word) {
    return table
        .find(word.text())
        .orElseThrow(() -> word.unknown("a column of " + table.name(), table.columnNames()))
        .name();
  }

  private Binding binding(Column column, Map<String, Word> renames, Binding.Role role) {
    Word rename = renames.get(column.name());
    // Only a dot that the user wrote nests; one in a column's name is just a character.
    List<String> path =
        rename == null
            ? List.of(column.name())
            : toDocuments ? List.of(rename.text().split("\\.", -1)) : List.of(rename.text());
    return new Binding(column, path, role);
  }

  private static void applyMerge(MergeSpec merge, List<Binding> fields, boolean derived) {
    Word name = merge.field();
    Binding binding =
        fields.stream()
            .filter(field -> field.field().equals(name.text()))
            .findFirst()
            .orElseThrow(
                () ->
                    name.unknown(
                        "a field that can be merged here",
                        fields.stream().map(Binding::field).toList()));
    if (derived || binding.role() == Binding.Role.DERIVED) {
      throw name.problem(
          "'" + name.text() + "' is read-only, so there is nothing to merge.",
          "Remove it from 'merge'.");
    }
    ColumnType type = binding.column().type();
    if (merge.role() == Binding.Role.SUM
        && !(type instanceof ColumnType.Whole || type instanceof ColumnType.Exact)) {
      throw name.problem(
          "'" + name.text() + "' cannot be summed exactly.",
          "'sum' needs an integer or decimal column.");
    }
    fields.set(
        fields.indexOf(binding), new Binding(binding.column(), binding.path(), merge.role()));
  }

  private static void requirePath(Word field) {
    if (List.of(field.text().split("\\.", -1)).contains("")) {
      throw field.problem(
          "'" + field.text() + "' has an empty part.", "Write nested fields as outer.inner.");
    }
  }

  private void requireDistinctFields(Word at, Node node) {
    boolean hasId = toDocuments && node.kind() == Node.Kind.ROOT;
    List<List<String>> paths =
        new ArrayList<>(
            hasId ? List.of(List.of(ID)) : node.key().stream().map(Binding::path).toList());
    node.fields().forEach(field -> paths.add(field.path()));
    node.embeds().forEach(embed -> paths.add(embed.path()));
    for (List<String> path : paths) {
      if (paths.stream().filter(other -> Collections.indexOfSubList(other, path) == 0).count()
          > 1) {
        throw at.problem(
            "Two columns or embeds of "
                + node.table().name()
                + " would be stored as '"
                + String.join(".", path)
                + "'.",
            "Rename one under 'fields' or 'embed', or list the column under 'exclude'.");
      }
    }
  }
}
