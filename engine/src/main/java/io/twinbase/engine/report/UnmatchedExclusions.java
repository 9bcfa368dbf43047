package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.config.EmbedSpec;
import io.twinbase.config.Names;
import io.twinbase.config.Shape;
import io.twinbase.config.Word;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.HiddenFields;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Surveys;
import io.twinbase.engine.sync.Wired;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the names under {@code exclude} that match no column, and no field in a sample. */
final class UnmatchedExclusions {
  private UnmatchedExclusions() {}

  /** A name under {@code exclude}, with its table and its path in a document. */
  private record Exclusion(Word name, String table, String path) {}

  static List<Problem> warnings(Wiring wiring, Stores stores) {
    List<Problem> warnings = new ArrayList<>();
    for (Wired wired : wiring.mappings()) {
      Config.MappingSpec spec = wiring.config().mapping(wired.mapping().name());
      Side columns = wired.mapping().columnSide();
      TableStore tables = (TableStore) stores.get(spec.place(columns).store());
      List<Exclusion> columnless =
          exclusions(spec.shape(), spec.place(columns).dataset(), "")
              .filter(each -> !hasColumn(tables, each.table(), each.name()))
              .toList();
      Set<String> fields = columnless.isEmpty() ? Set.of() : fieldsOpposite(wired);
      columnless.stream()
          .filter(
              each -> fields.stream().noneMatch(HiddenFields.named(List.of(each.path()))::hides))
          .forEach(
              each ->
                  warnings.add(
                      each.name()
                          .problem(
                              "'"
                                  + each.name().text()
                                  + "' under 'exclude' matches no column or field yet.",
                              "Check its spelling. If it appears later, it is left out.")));
    }
    return warnings;
  }

  private static Stream<Exclusion> exclusions(Shape shape, String table, String prefix) {
    return Stream.concat(
        shape.excluded().stream().map(name -> new Exclusion(name, table, prefix + name.text())),
        shape.embeds().stream()
            .flatMap(
                embed -> exclusions(embed.shape(), embed.table().text(), inside(embed, prefix))));
  }

  private static String inside(EmbedSpec embed, String prefix) {
    return prefix + embed.nodeName() + ".";
  }

  private static boolean hasColumn(TableStore store, String table, Word name) {
    List<String> columns =
        store.describe(Names.table(store, table)).map(Table::columnNames).orElse(List.of());
    return columns.contains(Names.spelling(name.text(), columns));
  }

  private static Set<String> fieldsOpposite(Wired wired) {
    Side side = wired.mapping().columnSide().other();
    Store store = wired.endpoints().get(side).store();
    Set<String> fields = new HashSet<>();
    if (store instanceof DocumentStore documents) {
      Surveys.sample(documents, wired.mapping().documents(), each -> collect(each, "", fields));
    } else {
      ((TableStore) store)
          .describe(wired.mapping().places().get(side).dataset())
          .ifPresent(mirror -> fields.addAll(mirror.columnNames()));
    }
    return fields;
  }

  private static void collect(Value value, String prefix, Set<String> fields) {
    if (value instanceof Value.Array array) {
      array.elements().forEach(element -> collect(element, prefix, fields));
    } else if (value instanceof Value.Struct object) {
      object
          .fields()
          .forEach(
              (name, field) -> {
                fields.add(prefix + name);
                collect(field, prefix + name + ".", fields);
              });
    }
  }
}
