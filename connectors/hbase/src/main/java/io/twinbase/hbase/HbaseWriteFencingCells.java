package io.twinbase.hbase;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The two cells that track a batch's write in each of its rows. They are in a column family of
 * Twinbase's own, and both hold the batch's id.
 *
 * <ul>
 *   <li>The <em>claim</em> is put before the write, and the write commits only while the claim is
 *       there. So a fence can stop a writer that is still running. The claim also gives a missing
 *       row a cell, without which HBase could check only one of its columns.
 *   <li>The <em>proof</em> is put atomically with the write.
 * </ul>
 *
 * <p>Methods identify a write by its position in the intent.
 */
record HbaseWriteFencingCells(HbaseConnection connection, HbaseBatchIntent intent) {
  // A claim expires, because its writer may die before the receipt says where the claim is.
  private static final Duration CLAIM_TTL = Duration.ofMinutes(10);

  byte[] claimQualifier() {
    return Bytes.toBytes(intent.writer() + " claim");
  }

  byte[] proofQualifier() {
    return Bytes.toBytes(intent.writer() + " proof");
  }

  byte[] batchId() {
    return Bytes.toBytes(intent.id());
  }

  void putClaims(IntPredicate positions) {
    List<Put> puts =
        rowsAt(positions)
            .map(
                row ->
                    new Put(row)
                        .addColumn(HbaseTableAdmin.OWN_FAMILY, claimQualifier(), batchId())
                        .setTTL(CLAIM_TTL.toMillis()))
            .toList();
    connection.write(intent.table(), table -> table.put(puts));
  }

  /**
   * The family keeps deleted cells, so a proof is found even if an application has deleted its row.
   */
  boolean hasProof(int position) {
    byte[] row = intent.rows().get(position).value();
    Scan scan =
        new Scan()
            .withStartRow(row)
            .withStopRow(row, true)
            .addFamily(HbaseTableAdmin.OWN_FAMILY)
            .setRaw(true)
            .readAllVersions()
            .setOneRowLimit();
    try (Stream<Result> found = connection.scan(intent.table(), scan)) {
      return found
          .flatMap(result -> result.listCells().stream())
          .anyMatch(
              cell ->
                  CellUtil.matchingQualifier(cell, proofQualifier())
                      && CellUtil.matchingValue(cell, batchId()));
    }
  }

  /** After this call, no write that needs its claim can commit. */
  void revokeClaims() {
    delete(position -> true, List.of(claimQualifier()));
  }

  void deleteClaimsAndProofs(IntPredicate positions) {
    delete(positions, List.of(claimQualifier(), proofQualifier()));
  }

  private void delete(IntPredicate positions, List<byte[]> qualifiers) {
    // HBase's client removes each delete from the list as it succeeds.
    List<Delete> deletes = new ArrayList<>(rowsAt(positions).map(Delete::new).toList());
    for (Delete delete : deletes) {
      qualifiers.forEach(qualifier -> delete.addColumns(HbaseTableAdmin.OWN_FAMILY, qualifier));
    }
    if (!deletes.isEmpty()) {
      // Unlike write, read tolerates a table that has been dropped.
      connection.read(
          intent.table(),
          table -> {
            table.delete(deletes);
            return table;
          });
    }
  }

  private Stream<byte[]> rowsAt(IntPredicate positions) {
    return IntStream.range(0, intent.rows().size())
        .filter(positions)
        .mapToObj(position -> intent.rows().get(position).value());
  }
}
