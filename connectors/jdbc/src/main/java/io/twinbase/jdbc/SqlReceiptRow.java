package io.twinbase.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/** One writer's row in the table of receipts, and what the writer last knew of it. */
final class SqlReceiptRow {
  static final Table TABLE =
      new Table(
          JdbcStore.PREFIX + "receipts",
          List.of(
              new Column("writer", new ColumnType.Characters(64)),
              new Column("epoch", ColumnType.Whole.signed(64)),
              new Column("batch", ColumnType.Whole.signed(64)),
              new Column("body", new ColumnType.Binary(ColumnType.UNLIMITED))),
          List.of("writer"),
          List.of(),
          List.of());

  /** Quoted, and with its schema if it has one of its own. */
  final String table;

  private final String mine;

  private final StoreSettings settings;
  private final List<String> writer;
  private long epoch;
  private long onCommitted;

  SqlReceiptRow(StoreSettings settings, SqlStoreDialect dialect) {
    String schema = settings.options().receiptSchema();
    table = schema == null ? dialect.table(TABLE.name()) : dialect.table(schema, TABLE.name());
    mine = " FROM " + table + " WHERE writer = ?";
    this.settings = settings;
    writer = List.of(settings.writer());
  }

  boolean exists(SqlConnection sql) {
    return sql.number("SELECT count(*)" + mine, settings.writer()) > 0;
  }

  /** Waits for a writer that holds the row, so what is read is its true outcome. */
  BatchReceipt raiseEpoch(SqlConnection sql) {
    if (sql.update("UPDATE " + table + " SET epoch = epoch + 1 WHERE writer = ?", writer) == 0) {
      sql.update(
          "INSERT INTO " + table + " VALUES (?, 1, 0, ?)", List.of(settings.writer(), new byte[0]));
    }
    epoch = sql.number("SELECT epoch" + mine, settings.writer());
    return onCommitted(
        sql.query(
                "SELECT batch, body" + mine,
                writer,
                row ->
                    new BatchReceipt(
                        row.getLong(1), requireNonNullElse(row.getBytes(2), new byte[0])))
            .get(0));
  }

  /** Writes the receipt in the open transaction, unless the row is no longer as it was left. */
  void stamp(SqlConnection sql, long batch, byte[] body) {
    if (settings.options().keepsReceipts()
        && sql.update(
                "UPDATE "
                    + table
                    + " SET batch = ?, body = ? WHERE writer = ? AND epoch = ? AND batch = ?",
                List.of(batch, body, settings.writer(), epoch, onCommitted))
            == 0) {
      throw BatchReceipt.fenced(
          settings, sql.number("SELECT epoch" + mine, settings.writer()) > epoch);
    }
  }

  /** The {@code writer} of the row that a heartbeat inserts and deletes. */
  String heartbeatWriter() {
    return settings.writer() + "/heartbeat";
  }

  /**
   * Inserts and deletes a row in the open transaction. The receipt itself does not advance, or the
   * loss of a heartbeat in a failover would look like the loss of data.
   */
  void heartbeat(SqlConnection sql) {
    sql.update(
        "INSERT INTO " + table + " VALUES (?, 0, 0, ?)", List.of(heartbeatWriter(), new byte[0]));
    sql.update("DELETE" + mine, List.of(heartbeatWriter()));
  }

  BatchReceipt onCommitted(BatchReceipt receipt) {
    onCommitted = receipt.batch();
    return receipt;
  }

  /** With the last row, the table goes too. Names what was removed. */
  List<String> remove(SqlConnection sql) {
    int removed = sql.update("DELETE" + mine, writer);
    if (sql.number("SELECT count(*) FROM " + table) > 0) {
      return removed > 0 ? List.of("its row of table " + TABLE.name()) : List.of();
    }
    sql.execute("DROP TABLE " + table);
    return List.of("table " + TABLE.name());
  }
}
