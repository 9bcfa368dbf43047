package io.twinbase.hbase;

import io.twinbase.spi.nontransactional.ConditionalWriteBatch;
import io.twinbase.spi.nontransactional.NonTransactionalWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;

/**
 * Sends conditional writes to the rows of one table, each with its {@link HbaseWriteFencingCells}.
 */
final class HbaseWriteBatchSender implements ConditionalWriteBatch<HbaseBatchIntent> {
  private final HbaseConnection connection;
  private final List<HbaseConditionalRowWrite> writes;
  private final boolean hasReceipt;
  private final HbaseWriteFencingCells cells;

  HbaseWriteBatchSender(
      HbaseConnection connection,
      String table,
      String writer,
      List<HbaseConditionalRowWrite> writes,
      boolean hasReceipt) {
    this.connection = connection;
    this.writes = writes;
    this.hasReceipt = hasReceipt;
    // A batch without a receipt has other qualifiers, so that it cannot replace a proof of the
    // sync's.
    cells =
        new HbaseWriteFencingCells(
            connection,
            new HbaseBatchIntent(
                table,
                hasReceipt ? writer : writer + " apart",
                UUID.randomUUID().toString().substring(19),
                writes.stream().map(HbaseConditionalRowWrite::row).toList()));
  }

  @Override
  public HbaseBatchIntent prepare() {
    cells.putClaims(this::needsClaim);
    return cells.intent();
  }

  /** Without a receipt no fence revokes a claim, so only a missing row needs one. */
  private boolean needsClaim(int position) {
    return hasReceipt || writes.get(position).isInsert();
  }

  @Override
  public Set<Integer> apply() {
    List<CheckAndMutateResult> results =
        connection.call(
            cells.intent().table(),
            table -> {
              List<CheckAndMutate> requests = new ArrayList<>();
              for (int position = 0; position < writes.size(); position++) {
                requests.add(request(position));
              }
              return requests.size() == 1
                  ? List.of(table.checkAndMutate(requests.get(0)))
                  : table.checkAndMutate(requests);
            });
    // The client sends a write again if its reply is lost, and the second attempt fails the check.
    return NonTransactionalWriter.missedPositions(
        writes.size(), position -> results.get(position).isSuccess() || cells.hasProof(position));
  }

  private CheckAndMutate request(int position) throws IOException {
    HbaseConditionalRowWrite write = writes.get(position);
    byte[] row = write.row().value();
    FilterList condition = write.condition(List.of(cells.claimQualifier(), cells.proofQualifier()));
    condition.addFilter(
        new SingleColumnValueFilter(
            HbaseTableAdmin.OWN_FAMILY,
            cells.proofQualifier(),
            CompareOperator.NOT_EQUAL,
            cells.batchId()));
    if (needsClaim(position)) {
      condition.addFilter(
          HbaseConditionalRowWrite.holds(
              HbaseTableAdmin.OWN_FAMILY, cells.claimQualifier(), cells.batchId()));
    }
    Put proof =
        new Put(row).addColumn(HbaseTableAdmin.OWN_FAMILY, cells.proofQualifier(), cells.batchId());
    return CheckAndMutate.newBuilder(row)
        .ifMatches(condition)
        .build(RowMutations.of(write.mutations(proof)));
  }

  /**
   * A row that was deleted, or never inserted, must not go on existing through its tracking cells.
   */
  @Override
  public void cleanUp(Set<Integer> missed) {
    cells.deleteClaimsAndProofs(
        position -> missed.contains(position) || writes.get(position).cells() == null);
  }
}
