package io.twinbase.hbase;

import io.twinbase.core.value.Value;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Changes to some rows of one table, each of which lands or misses by itself. Two cells of each
 * row, in a family of Twinbase's own, keep track:
 *
 * <ul>
 *   <li>The <em>claim</em> is put first, and a change lands only while it stands. So it can be
 *       taken away from a writer that may be alive. It also gives a missing row a cell, without
 *       which HBase could check only one of its columns.
 *   <li>The <em>proof</em> is written with the change, and names its batch.
 * </ul>
 */
record HbaseWriteBatch(HbaseConnection connection, String table, String writer, String id) {
  // In case its writer dies before anything says where its claims are.
  private static final Duration CLAIM_LASTS = Duration.ofMinutes(10);

  HbaseWriteBatch(HbaseConnection connection, String table, String writer) {
    this(connection, table, writer, UUID.randomUUID().toString().substring(19));
  }

  private byte[] claim() {
    return Bytes.toBytes(writer + " claim");
  }

  private byte[] proof() {
    return Bytes.toBytes(writer + " proof");
  }

  void claim(List<ConditionalRowWrite> changes) {
    connection.write(
        table,
        open ->
            open.put(
                changes.stream()
                    .map(
                        change ->
                            new Put(change.row().value())
                                .addColumn(HbaseTableAdmin.OWN_FAMILY, claim(), Bytes.toBytes(id))
                                .setTTL(CLAIM_LASTS.toMillis()))
                    .toList()));
  }

  /** Gives the places of those that have missed. {@code claimed} says which need their claim. */
  Set<Integer> commit(List<ConditionalRowWrite> changes, Predicate<ConditionalRowWrite> claimed) {
    List<CheckAndMutate> writes = new ArrayList<>();
    List<CheckAndMutateResult> results =
        connection.call(
            table,
            open -> {
              for (ConditionalRowWrite change : changes) {
                writes.add(conditional(change, claimed.test(change)));
              }
              return writes.size() == 1
                  ? List.of(open.checkAndMutate(writes.get(0)))
                  : open.checkAndMutate(writes);
            });
    // The client sends a write again if its reply is lost, and that one misses.
    return IntStream.range(0, changes.size())
        .filter(place -> !results.get(place).isSuccess() && !hasCommitted(changes.get(place).row()))
        .boxed()
        .collect(Collectors.toSet());
  }

  private CheckAndMutate conditional(ConditionalRowWrite change, boolean claimed)
      throws IOException {
    byte[] row = change.row().value();
    FilterList condition = change.condition(List.of(claim(), proof()));
    condition.addFilter(
        new SingleColumnValueFilter(
            HbaseTableAdmin.OWN_FAMILY, proof(), CompareOperator.NOT_EQUAL, Bytes.toBytes(id)));
    if (claimed) {
      condition.addFilter(
          ConditionalRowWrite.holds(HbaseTableAdmin.OWN_FAMILY, claim(), Bytes.toBytes(id)));
    }
    return CheckAndMutate.newBuilder(row)
        .ifMatches(condition)
        .build(
            RowMutations.of(
                change.mutations(
                    new Put(row)
                        .addColumn(HbaseTableAdmin.OWN_FAMILY, proof(), Bytes.toBytes(id)))));
  }

  /**
   * The family keeps deleted cells, so this holds even if an application has deleted the row since.
   */
  boolean hasCommitted(Value.Bytes row) {
    Scan scan =
        new Scan()
            .withStartRow(row.value())
            .withStopRow(row.value(), true)
            .addFamily(HbaseTableAdmin.OWN_FAMILY)
            .setRaw(true)
            .readAllVersions()
            .setOneRowLimit();
    try (Stream<Result> found = connection.scan(table, scan)) {
      return found
          .flatMap(result -> result.listCells().stream())
          .anyMatch(
              cell ->
                  CellUtil.matchingQualifier(cell, proof())
                      && CellUtil.matchingValue(cell, Bytes.toBytes(id)));
    }
  }

  /** From now on, none of these rows' changes can land. */
  void revokeClaims(List<Value.Bytes> rows) {
    remove(rows, List.of(claim()));
  }

  /** A row that is gone must not live on in these cells. */
  void removeTrackingCells(List<ConditionalRowWrite> changes, Set<Integer> missed) {
    remove(
        IntStream.range(0, changes.size())
            .filter(place -> missed.contains(place) || changes.get(place).cells() == null)
            .mapToObj(place -> changes.get(place).row())
            .toList(),
        List.of(claim(), proof()));
  }

  private void remove(List<Value.Bytes> rows, List<byte[]> qualifiers) {
    List<Delete> deletes = new ArrayList<>();
    for (Value.Bytes row : rows) {
      Delete delete = new Delete(row.value());
      qualifiers.forEach(qualifier -> delete.addColumns(HbaseTableAdmin.OWN_FAMILY, qualifier));
      deletes.add(delete);
    }
    if (!deletes.isEmpty()) {
      connection.read(
          table,
          open -> {
            open.delete(deletes);
            return open;
          });
    }
  }
}
