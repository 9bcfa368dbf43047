package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.sql.Rehearsals;
import io.twinbase.gateway.text.SqlText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * One connection's writes to switched tables. Calcite picks the rows, the SQL store rehearses the
 * statement on them, and what differs is the change.
 */
final class Writer {
  private static final int MOST_TAKEN_KEYS = 10;

  private final Routes routes;
  private final Reader reader;
  private final Transaction transaction;
  private final Rehearsals rehearsals;

  Writer(Routes routes, Backend backend, Reader reader, Transaction transaction) {
    this.routes = routes;
    this.reader = reader;
    this.transaction = transaction;
    rehearsals = new Rehearsals(backend);
  }

  private Lookups lookups() {
    return new Lookups(routes, transaction, reader.collation());
  }

  Outcome.Count write(SwitchedTable table, Target target, List<Value> parameters) {
    if (routes.backlog.of(table.name()).isFull()) {
      routes.backlog.settle(List.of(table.name()), false, routes.patience());
    }
    if (target.text().verb == SqlText.Verb.INSERT || target.text().verb == SqlText.Verb.REPLACE) {
      return insert(table, target, parameters);
    }
    List<Stored> rows = reader.lock(table, target, parameters);
    Rehearsals.Result result =
        target.text().verb == SqlText.Verb.DELETE
            ? new Rehearsals.Result(new Outcome.Count(rows.size()), List.of())
            : rehearsals.rehearse(
                table.sql,
                rows.stream().map(Stored::row).toList(),
                target::on,
                target.parametersOfHead(parameters),
                null);
    return enter(table, target, rows, result);
  }

  private Outcome.Count insert(SwitchedTable table, Target target, List<Value> parameters) {
    SqlText text = target.text();
    if (text.verb == SqlText.Verb.REPLACE && !table.sql.references().isEmpty()) {
      throw SqlFault.unsupported("a REPLACE of rows that a foreign key may point at");
    }
    Rehearsals.Result alone = withFreeKeys(table, target, parameters, List.of());
    boolean meetsOthers =
        text.verb == SqlText.Verb.REPLACE
            || text.find(0, "IGNORE", "DUPLICATE") < text.tokens.size();
    List<Stored> met = meetsOthers ? inTheWay(table, alone.rows()) : List.of();
    return enter(
        table, target, met, met.isEmpty() ? alone : withFreeKeys(table, target, parameters, met));
  }

  /**
   * An application that writes documents itself may have taken a key that the counter has yet to
   * hear of.
   */
  private Rehearsals.Result withFreeKeys(
      SwitchedTable table, Target target, List<Value> parameters, List<Stored> present) {
    List<Row> before = present.stream().map(Stored::row).toList();
    String column =
        table.table().columns().stream()
            .filter(Column::automatic)
            .map(Column::name)
            .findFirst()
            .orElse(null);
    if (column == null) {
      return rehearsals.rehearse(table.sql, before, target::on, parameters, null);
    }
    Counter counter = routes.counter(table.name());
    for (int tries = 1; ; tries++) {

      Counter.Loan loan =
          counter.lend(
              column, next -> rehearsals.rehearse(table.sql, before, target::on, parameters, next));
      Rehearsals.Result result = loan.result();
      List<Key> made =
          !result.count().keys().contains(loan.first())
              ? List.of()
              : result.rows().stream()
                  .filter(
                      row ->
                          !before.contains(row)
                              && requireNonNull(Values.number(row.get(column)))
                                      .compareTo(loan.first())
                                  >= 0)
                  .map(row -> row.key(table.table().key()))
                  .toList();
      if (tries == MOST_TAKEN_KEYS || lookups().read(table, made).isEmpty()) {
        return result;
      }
      routes.backlog.of(table.name()).doubt();
      routes.backlog.settle(List.of(table.name()), false, routes.patience());
      counter.catchUp();
    }
  }

  /** The rows that have a unique value of some new ones, locked. */
  private List<Stored> inTheWay(SwitchedTable table, List<Row> rows) {
    Lookups lookups = lookups();
    Set<Key> keys = new TreeSet<>();
    for (List<String> index : Constraints.indexesOf(table.table())) {
      List<Key> values =
          rows.stream().map(row -> row.key(index)).filter(value -> !value.hasNull()).toList();
      values.forEach(value -> lookups.lock(table.sql, index, value, Locks.Mode.ALONE));
      lookups
          .rowsWith(table.sql, index, values)
          .forEach(row -> keys.add(row.key(table.table().key())));
    }
    keys.forEach(key -> lookups.lock(table.sql, table.table().key(), key, Locks.Mode.ALONE));
    return lookups.read(table, keys);
  }

  private Outcome.Count enter(
      SwitchedTable table, Target target, List<Stored> before, Rehearsals.Result result) {
    Map<Key, Row> after = new LinkedHashMap<>();
    result.rows().forEach(row -> after.put(row.key(table.table().key()), row));
    List<Constraints.Edit> edits = new ArrayList<>();
    before.forEach(stored -> edits.add(new Constraints.Edit(stored, after.remove(stored.key()))));
    boolean deletes =
        target.text().verb == SqlText.Verb.DELETE || target.text().verb == SqlText.Verb.REPLACE;
    if (!deletes && edits.stream().anyMatch(edit -> edit.after() == null)) {
      throw SqlFault.refusal(
          "a change to a primary key on a switched table", "Delete the row, and insert it anew.");
    }
    after.values().forEach(row -> edits.add(new Constraints.Edit(null, row)));
    new Constraints(lookups()).enter(table, edits);
    return result.count();
  }
}
