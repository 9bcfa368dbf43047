package io.twinbase.ledger;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies a ledger into another, table by table. */
final class LedgerCopier {
  private static final int MAX_ROWS = 128;
  private static final int MAX_BYTES = 4 << 20;

  private final LedgerConnection from;
  private final LedgerConnection to;
  private final LedgerSchema.TableDefinition table;
  private final List<List<@Nullable Object>> unsaved = new ArrayList<>();
  private long unsavedBytes;

  private LedgerCopier(
      LedgerConnection from, LedgerConnection to, LedgerSchema.TableDefinition table) {
    this.from = from;
    this.to = to;
    this.table = table;
  }

  /** The source's {@link RecordStateLog} must be empty. */
  static void copy(LedgerConnection from, LedgerConnection to) {
    LedgerSchema.tables().forEach(table -> new LedgerCopier(from, to, table).copy());
    // Each kind of ledger orders long keys differently, so cursors into the ledger's keys start
    // over.
    to.update("UPDATE scans SET last = NULL WHERE NOT in_store");
    to.update("UPDATE fan_outs SET last = NULL, done = 0");
    to.update("UPDATE audits SET last = NULL WHERE NOT in_store");
    to.update("UPDATE journals SET pass_last = NULL WHERE NOT pass_in_store");
    to.commit();
  }

  private void copy() {
    to.update("DELETE FROM " + table.name());
    from.stream(
        "SELECT " + String.join(", ", table.columns().keySet()) + " FROM " + table.name(),
        this::read,
        row -> {
          unsaved.add(row);
          if (unsaved.size() == MAX_ROWS || unsavedBytes > MAX_BYTES) {
            save();
          }
        });
    save();
    Stream.of("id", "number")
        .filter(table.columns()::containsKey)
        .forEach(column -> to.continueNumbers(table.name(), column));
  }

  private List<@Nullable Object> read(ResultSet row) throws SQLException {
    List<@Nullable Object> values = new ArrayList<>();
    for (LedgerSchema.StorageType storageType : table.columns().values()) {
      int column = values.size() + 1;
      Object stored = row.getObject(column);
      unsavedBytes += stored instanceof byte[] bytes ? bytes.length : 0;
      values.add(
          stored == null
              ? null
              : switch (storageType) {
                case KEY -> from.key(row, column);
                case FLAG -> row.getBoolean(column);
                case INTEGER, TEXT, BLOB -> stored;
              });
    }
    return values;
  }

  private void save() {
    String row = "(?" + ", ?".repeat(table.columns().size() - 1) + ")";
    LedgerConnection.inChunks(
        unsaved,
        rows ->
            to.update(
                "INSERT INTO "
                    + table.name()
                    + " VALUES "
                    + String.join(", ", Collections.nCopies(rows.size(), row)),
                rows.stream().flatMap(List::stream).toArray()));
    unsaved.clear();
    unsavedBytes = 0;
  }
}
