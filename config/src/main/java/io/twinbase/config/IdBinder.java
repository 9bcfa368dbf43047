package io.twinbase.config;

import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks a mapping's {@code id}, and parts its {@code match} into constants of the rows and of the
 * documents.
 */
final class IdBinder {
  private final Config.MappingSpec spec;
  private final Table table;
  private final List<Map.Entry<Word, Literal>> ofRows = new ArrayList<>();
  private final List<Ids.Constant> ofDocuments = new ArrayList<>();

  IdBinder(Config.MappingSpec spec, Side columnSide, Table table, boolean toDocuments) {
    this.spec = spec;
    this.table = table;
    FieldNaming naming = FieldNaming.of(spec, columnSide);
    Place documents = spec.place(columnSide.other());
    for (Map.Entry<Word, Literal> constant : spec.shape().rows().match()) {
      Word name = constant.getKey();
      Optional<Word> inRows = within(spec.place(columnSide).store(), name);
      Optional<Word> inDocuments = within(documents.store(), name).filter(unused -> toDocuments);
      Optional<Column> column = Names.find(table, name.text());
      if (inRows.isPresent() || column.isPresent() || !toDocuments) {
        ofRows.add(Map.entry(inRows.orElse(name), constant.getValue()));
      }
      if (toDocuments && inRows.isEmpty() && column.isEmpty()) {
        ofDocuments.add(
            new Ids.Constant(
                Names.path(inDocuments.orElse(name)), constant.getValue().value(), true));
      } else if (toDocuments && column.isPresent() && spec.shared().contains(documents)) {
        ofDocuments.add(
            new Ids.Constant(
                List.of(naming.fieldOf(column.get())), constant.getValue().in(column.get()), true));
      } else if (toDocuments && column.isPresent() && isShown(column.get())) {
        ofDocuments.add(
            new Ids.Constant(
                List.of(naming.fieldOf(column.get())),
                constant.getValue().in(column.get()),
                false));
      }
    }
    Stream.of(spec.id().format(), spec.id().column(), spec.id().objectId())
        .flatMap(Stream::ofNullable)
        .filter(word -> !toDocuments)
        .findFirst()
        .ifPresent(
            word -> {
              throw word.problem(
                  "'id' is about documents, and both sides hold rows.", "Remove it.");
            });
  }

  private boolean isShown(Column column) {
    Shape shape = spec.shape();
    return shape.others()
        && !table.key().contains(column.name())
        && Stream.concat(shape.excluded().stream(), shape.fields().stream().map(FieldSpec::column))
            .map(word -> Names.columnOrAsGiven(table, word))
            .noneMatch(column.name()::equals);
  }

  private static Optional<Word> within(String store, Word name) {
    return Optional.of(name)
        .filter(word -> word.text().startsWith(store + "."))
        .map(word -> word.saying(word.text().substring(store.length() + 1)));
  }

  /** The root's shape. Its {@code where} is the mapping's filter, and no part of this. */
  Shape shape() {
    Shape.Rows rows = spec.shape().rows();
    return spec.shape()
        .with(new Shape.Rows(rows.key(), ofRows, rows.softDelete(), null, rows.allowed()));
  }

  List<Ids.Constant> constants() {
    return ofDocuments;
  }

  Ids ids() {
    Word format = spec.id().format();
    Word column = spec.id().column();
    if (format != null
        && table.dataset().key().stream()
            .limit(table.key().size() - 1L)
            .anyMatch(part -> !(part.type() instanceof ColumnType.Whole))) {
      throw format.problem(
          "Two keys of " + table.name() + " could give the same id.",
          "In a pattern, all but the last column of a key must be integers.");
    } else if (column != null && table.key().contains(Names.column(table, column).name())) {
      throw column.problem(
          "Column " + column.text() + " is in the key, which gives the id anyway.",
          "Remove 'column'.");
    }
    Word objectId = spec.id().objectId();
    if (objectId != null && table.key().size() > 1 && !spec.isImplied()) {
      throw objectId.problem(
          "Table " + table.name() + " has a key of several columns, and 'id: objectid' needs one.",
          "Give the table a key of one column, embed it in its parent, or remove 'id'.");
    }
    return new Ids(
        format == null ? null : Conversions.template(format, table.key().size()),
        column == null ? null : Names.column(table, column),
        objectId != null && table.key().size() == 1,
        ofDocuments);
  }

  /** A constant's field must hold nothing else. */
  void requireOwnFields(Node root) {
    for (Ids.Constant constant : ofDocuments) {
      boolean shown =
          root.fields().stream()
              .anyMatch(
                  binding ->
                      binding.path().equals(constant.path())
                          && binding
                              .show(root.selection().match().get(binding.column().name()))
                              .equals(constant.value()));
      if (!shown
          && Stream.concat(root.paths().stream(), Stream.of(List.of(DocumentReader.ID)))
              .anyMatch(
                  path ->
                      Collections.indexOfSubList(path, constant.path()) == 0
                          || Collections.indexOfSubList(constant.path(), path) == 0)) {
        throw spec.name()
            .problem(
                "'"
                    + String.join(".", constant.path())
                    + "' is under 'match', and is the field of a column or an embed too.",
                "Give that another name under 'fields' or 'embed'.");
      }
    }
  }
}
