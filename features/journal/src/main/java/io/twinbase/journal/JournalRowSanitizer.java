package io.twinbase.journal;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Json;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Makes rows acceptable to a journal's table. No row may be parked or skipped, so a value that its
 * column rejects is written as NULL, and is kept as text in the row's {@code _detail} column.
 */
record JournalRowSanitizer(TableStore store, Table table) {
  /** All rows get the same columns, so that they go in one statement. */
  List<Row> fitToColumns(List<Row> rows) {
    RowColumnNames header =
        RowColumnNames.of(
            rows.stream()
                .map(Row::header)
                .distinct()
                .flatMap(own -> own.names().stream())
                .distinct()
                .filter(name -> table.find(name).isPresent())
                .toList());
    Row blank =
        header
            .row(Collections.nCopies(header.size(), NULL).toArray(Value[]::new))
            .with(JournalDefinition.DETAIL, NULL);
    return rows.stream().map(row -> blank.with(fitToColumns(row))).toList();
  }

  private Row fitToColumns(Row row) {
    Value[] values = new Value[row.header().size()];
    Map<String, Value> refused = new LinkedHashMap<>();
    for (int i = 0; i < values.length; i++) {
      String name = row.header().name(i);
      try {
        values[i] =
            table
                .find(name)
                .orElseThrow(() -> new ValueMismatchException("no column"))
                .fit(row.at(i));
      } catch (ValueMismatchException e) {
        values[i] = NULL;
        refused.put(name, row.at(i));
      }
    }
    return refused.isEmpty()
        ? row.header().row(values)
        : setAside(row.header().row(values).only(name -> table.find(name).isPresent()), refused);
  }

  private static Row setAside(Row row, Map<String, Value> refused) {
    Map<String, Value> detail = new LinkedHashMap<>();
    if (row.get(JournalDefinition.DETAIL) instanceof Value.Text earlier) {
      detail.putAll(
          earlier.value().startsWith("{")
              ? ((Value.Struct) Json.parse(earlier.value().getBytes(UTF_8))).fields()
              : Map.of(JournalDefinition.DETAIL, earlier));
    }
    refused.forEach(
        (name, value) -> {
          if (value != NULL) {
            detail.put(
                name,
                value instanceof Value.Invalid invalid && invalid.raw().isEmpty()
                    ? new Value.Text(invalid.reason())
                    : new Value.Text(Values.text(value)));
          }
        });
    return detail.isEmpty()
        ? row
        : row.with(
            JournalDefinition.DETAIL, new Value.Text(Json.compact(new Value.Struct(detail))));
  }

  /**
   * Finds the values for which the store has rejected rows, by trial inserts that are rolled back,
   * and moves those values to the detail column.
   */
  List<Row> withoutRefusedValues(List<Row> rows) {
    if (takes(rows)) {
      return rows;
    } else if (rows.size() > 1) {
      return Stream.concat(
              withoutRefusedValues(rows.subList(0, rows.size() / 2)).stream(),
              withoutRefusedValues(rows.subList(rows.size() / 2, rows.size())).stream())
          .toList();
    }
    Row row = rows.get(0);

    Map<String, Value> refused = new LinkedHashMap<>();
    // If the table rejects even a row with only the journal's own columns, no source value is at
    // fault.
    if (takes(List.of(row.only(JournalDefinition::isOwn)))) {
      refused.putAll(
          row.only(
                  name ->
                      !JournalDefinition.isOwn(name)
                          && row.get(name) != NULL
                          && !takes(
                              List.of(
                                  row.only(
                                      other ->
                                          JournalDefinition.isOwn(other) || other.equals(name)))))
              .values());
    }
    Row rest = row;
    for (String name : refused.keySet()) {
      rest = rest.with(name, NULL);
    }
    return List.of(setAside(rest, refused));
  }

  private boolean takes(List<Row> rows) {
    try (TableStore.Writes trial = store.begin()) {
      trial.insert(table, rows);
      return true;
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      }
      return false;
    }
  }
}
