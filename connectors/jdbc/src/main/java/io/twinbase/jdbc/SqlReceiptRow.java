package io.twinbase.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/**
 * Reads and writes one writer's row in the receipts table, and remembers the epoch and batch number
 * that the writer last saw there.
 */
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

  /** The quoted name of the receipts table, with its schema if one is configured. */
  final String table;

  private final String fromOwnRow;

  private final StoreSettings settings;
  private final List<String> writer;
  private long epoch;
  private long committedBatch;

  SqlReceiptRow(StoreSettings settings, SqlStoreDialect dialect) {
    String schema = settings.options().receiptSchema();
    table = schema == null ? dialect.table(TABLE.name()) : dialect.table(schema, TABLE.name());
    fromOwnRow = " FROM " + table + " WHERE writer = ?";
    this.settings = settings;
    writer = List.of(settings.writer());
  }

  boolean exists(SqlConnection sql) {
    return sql.number("SELECT count(*)" + fromOwnRow, settings.writer()) > 0;
  }

  /**
   * Increments the epoch, which is the fencing token, and returns the last receipt. The update
   * waits for any writer that has locked the row, so the receipt shows that writer's final outcome.
   */
  BatchReceipt raiseEpoch(SqlConnection sql) {
    if (sql.update("UPDATE " + table + " SET epoch = epoch + 1 WHERE writer = ?", writer) == 0) {
      sql.update(
          "INSERT INTO " + table + " VALUES (?, 1, 0, ?)", List.of(settings.writer(), new byte[0]));
    }
    epoch = sql.number("SELECT epoch" + fromOwnRow, settings.writer());
    return onCommitted(
        sql.query(
                "SELECT batch, body" + fromOwnRow,
                writer,
                row ->
                    new BatchReceipt(
                        row.getLong(1), requireNonNullElse(row.getBytes(2), new byte[0])))
            .get(0));
  }

  /**
   * Writes the receipt in the open transaction. It throws if the row's epoch or batch number
   * differs from what this writer last saw.
   */
  void write(SqlConnection sql, long batch, byte[] body) {
    if (settings.options().keepsReceipts()
        && sql.update(
                "UPDATE "
                    + table
                    + " SET batch = ?, body = ? WHERE writer = ? AND epoch = ? AND batch = ?",
                List.of(batch, body, settings.writer(), epoch, committedBatch))
            == 0) {
      throw BatchReceipt.fenced(
          settings, sql.number("SELECT epoch" + fromOwnRow, settings.writer()) > epoch);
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
    sql.update("DELETE" + fromOwnRow, List.of(heartbeatWriter()));
  }

  BatchReceipt onCommitted(BatchReceipt receipt) {
    committedBatch = receipt.batch();
    return receipt;
  }

  /**
   * Deletes this writer's row, and drops the table if no row remains. Returns a description of what
   * was removed.
   */
  List<String> remove(SqlConnection sql) {
    int removed = sql.update("DELETE" + fromOwnRow, writer);
    if (sql.number("SELECT count(*) FROM " + table) > 0) {
      return removed > 0 ? List.of("its row of table " + TABLE.name()) : List.of();
    }
    sql.execute("DROP TABLE " + table);
    return List.of("table " + TABLE.name());
  }
}
