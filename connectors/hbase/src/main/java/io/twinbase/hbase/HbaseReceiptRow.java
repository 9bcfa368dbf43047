package io.twinbase.hbase;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.WireCodec;
import io.twinbase.spi.WireMessage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * One writer's receipt. A batch is entered before its rows are written, with their keys, and its
 * misses afterwards. If that never happens, the next fence works them out from the rows.
 */
final class HbaseReceiptRow {
  static final String PREFIX = "receipt ";
  // The epoch and the batch, which each write to the receipt checks.
  private static final byte[] VERSION = Bytes.toBytes("version");
  private static final byte[] BODY = Bytes.toBytes("body");
  // The batch's table, id and rows while it is open, and then its misses.
  private static final byte[] OUTCOME = Bytes.toBytes("outcome");

  private final StoreSettings settings;
  private final HbaseConnection connection;
  private final byte[] row;
  private String version = "";

  HbaseReceiptRow(StoreSettings settings, HbaseConnection connection) {
    this.settings = settings;
    this.connection = connection;
    row = Bytes.toBytes(PREFIX + settings.writer());
  }

  private Result read() {
    return connection.call(HbaseTableAdmin.OWN, table -> table.get(new Get(row)));
  }

  private static String versionOf(Result receipt) {
    return requireNonNullElse(Bytes.toString(receipt.getValue(HbaseTableAdmin.STATE, VERSION)), "");
  }

  BatchReceipt fence() {
    Result last;
    long batch;
    do {
      last = read();
      version = versionOf(last);
      batch = version.isEmpty() ? 0 : Long.parseLong(version.substring(version.indexOf(' ') + 1));
    } while (!advance(UUID.randomUUID() + " " + batch, new Put(row)));
    Result fenced = read();
    if (batch == 0) {
      return BatchReceipt.NONE;
    }
    WireMessage outcome =
        WireMessage.of(WireCodec.parse(fenced.getValue(HbaseTableAdmin.STATE, OUTCOME)));
    Set<Integer> missed =
        outcome.find("id").isPresent()
            ? settle(outcome)
            : outcome.list("missed").stream()
                .map(place -> (int) ((Value.Int) place).value())
                .collect(Collectors.toSet());
    return new BatchReceipt(
        batch, new Value.Bytes(fenced.getValue(HbaseTableAdmin.STATE, BODY)), missed);
  }

  private Set<Integer> settle(WireMessage open) {
    HbaseWriteBatch batch =
        new HbaseWriteBatch(connection, open.text("table"), settings.writer(), open.text("id"));
    List<Value.Bytes> rows = open.list("rows").stream().map(Value.Bytes.class::cast).toList();
    batch.revokeClaims(rows);
    Set<Integer> missed =
        IntStream.range(0, rows.size())
            .filter(place -> !batch.hasCommitted(rows.get(place)))
            .boxed()
            .collect(Collectors.toSet());
    close(missed);
    return missed;
  }

  /** Throws a {@link StoreRefusedException} if it does not fit. */
  void open(long number, byte[] body, HbaseWriteBatch batch, List<ConditionalRowWrite> changes) {
    byte[] outcome =
        WireCodec.print(
                new Value.Struct(
                    Map.of(
                        "table",
                        new Value.Text(batch.table()),
                        "id",
                        new Value.Text(batch.id()),
                        "rows",
                        new Value.Array(
                            changes.stream().<Value>map(ConditionalRowWrite::row).toList()))))
            .getBytes(UTF_8);
    if (Math.max(body.length, outcome.length) > HbaseDocumentCodec.CELL_BYTES) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT, "its receipt is too large for a cell");
    }
    require(
        version.substring(0, version.indexOf(' ') + 1) + number,
        new Put(row)
            .addColumn(HbaseTableAdmin.STATE, BODY, body)
            .addColumn(HbaseTableAdmin.STATE, OUTCOME, outcome));
  }

  void close(Set<Integer> missed) {
    Value places = new Value.Array(missed.stream().<Value>map(Value.Int::new).toList());
    require(
        version,
        new Put(row)
            .addColumn(
                HbaseTableAdmin.STATE,
                OUTCOME,
                WireCodec.print(new Value.Struct(Map.of("missed", places))).getBytes(UTF_8)));
  }

  private void require(String next, Put put) {
    if (!advance(next, put)) {
      String found = versionOf(read());
      throw BatchReceipt.fenced(
          settings,
          !found.isEmpty() && !found.startsWith(version.substring(0, version.indexOf(' '))));
    }
  }

  /**
   * Says whether the receipt was still as this writer left it. A write that was sent twice misses
   * the second time.
   */
  private boolean advance(String next, Put put) {
    CheckAndMutate.Builder check =
        version.isEmpty()
            ? CheckAndMutate.newBuilder(row).ifNotExists(HbaseTableAdmin.STATE, VERSION)
            : CheckAndMutate.newBuilder(row)
                .ifEquals(HbaseTableAdmin.STATE, VERSION, Bytes.toBytes(version));
    boolean advanced =
        connection
                .call(
                    HbaseTableAdmin.OWN,
                    table ->
                        table.checkAndMutate(
                            check.build(
                                put.addColumn(
                                    HbaseTableAdmin.STATE, VERSION, Bytes.toBytes(next)))))
                .isSuccess()
            || versionOf(read()).equals(next);
    version = advanced ? next : version;
    return advanced;
  }

  boolean exists() {
    return connection.read(HbaseTableAdmin.OWN, table -> table.exists(new Get(row))).orElse(false);
  }

  /** Says whether there was one. */
  boolean remove() {
    return connection
        .read(
            HbaseTableAdmin.OWN,
            table -> {
              boolean exists = table.exists(new Get(row));
              table.delete(new Delete(row));
              return exists;
            })
        .orElse(false);
  }
}
