package io.twinbase.jdbc;

import io.twinbase.core.schema.Dataset;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.util.List;
import java.util.stream.Stream;

/** Finds lacking privileges by running statements that match no row. */
record PrivilegeRehearsal(TableStore store, Sql sql, Dialect dialect) {
  Findings run(Usage usage) {
    Findings findings = new Findings();
    for (Dataset dataset :
        Stream.concat(usage.watched().stream(), usage.written().stream()).distinct().toList()) {
      if (store.describe(dataset.name()).isPresent()) {
        findings.attempt(() -> rehearse(dataset, usage.written().contains(dataset)));
      }
    }
    return findings;
  }

  private void rehearse(Dataset dataset, boolean writes) {
    String table = dialect.table(dataset.name());
    String key = dialect.quote(dataset.keyNames().get(0));
    String select = "SELECT " + key + " FROM " + table;
    TableStore.Writes transaction = store.begin();
    try (transaction) {
      (writes
              ? List.of(
                  "INSERT INTO " + table + " (" + key + ") " + select,
                  "UPDATE " + table + " SET " + key + " = " + key,
                  "DELETE FROM " + table)
              : List.of(select))
          .forEach(statement -> sql.execute(statement + " WHERE 1 = 0"));
    } catch (Refusal notForPrivileges) {
      // A lock, or a trigger on the statement.
    }
  }
}
