package io.twinbase.ledger;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The part of a receipt that describes its batch, in enough detail to finalize the batch after a
 * crash.
 *
 * @param results the records in the order in which they were written
 * @param began when the batch began. It is stored only for a side with embedded rows, and is
 *     otherwise {@link PendingChange#UNKNOWN_TIME}
 */
public record ReceiptBatchDescription(int sideId, Map<Key, WriteResult> results, Instant began) {
  /** Takes the place of a side's id, where the time precedes that id. */
  private static final int TIME_FOLLOWS = Integer.MIN_VALUE;

  /** Encodes the bodies of a batch, which has one body for each mapping side that it wrote to. */
  public static byte[] encode(List<ReceiptBatchDescription> bodies) {
    return LedgerEncoder.bytes(out -> bodies.forEach(body -> body.encode(out)));
  }

  /** Returns the id of the side's mapping; see {@link MappingStateTable.State#sideId}. */
  public int mapping() {
    return sideId / 2;
  }

  /**
   * Returns the results without the writes that did not commit, which {@code missed} lists by
   * position.
   */
  public Map<Key, WriteResult> committedResults(Set<Integer> missed) {
    List<Key> keys = List.copyOf(results.keySet());
    Map<Key, WriteResult> committed = new LinkedHashMap<>(results);
    IntStream.range(0, keys.size())
        .filter(missed::contains)
        .mapToObj(keys::get)
        .forEach(committed::remove);
    return committed;
  }

  /** The side's id is written as its complement if element ids follow each write result. */
  private void encode(LedgerEncoder out) {
    boolean hasIds = results.values().stream().anyMatch(each -> !each.elementIds().isEmpty());
    if (!began.equals(PendingChange.UNKNOWN_TIME)) {
      out.number(TIME_FOLLOWS);
      out.instant(began);
    }
    out.number(hasIds ? ~sideId : sideId);
    out.each(
        results.entrySet(),
        written -> {
          out.key(written.getKey());
          out.result(written.getValue());
          if (hasIds) {
            out.elementIds(written.getValue().elementIds());
          }
        });
  }

  public static List<ReceiptBatchDescription> decode(byte[] bytes) {
    return LedgerDecoder.read(
        bytes,
        in -> {
          List<ReceiptBatchDescription> bodies = new ArrayList<>();
          while (in.hasMore()) {
            bodies.add(decode(in));
          }
          return bodies;
        });
  }

  private static ReceiptBatchDescription decode(LedgerDecoder in) {
    int first = (int) in.number();
    Instant began = first == TIME_FOLLOWS ? in.instant() : PendingChange.UNKNOWN_TIME;
    int sideId = first == TIME_FOLLOWS ? (int) in.number() : first;
    return sideId >= 0
        ? new ReceiptBatchDescription(sideId, in.pairs(in::key, in::result), began)
        : new ReceiptBatchDescription(
            ~sideId, in.pairs(in::key, () -> in.result().withElementIds(in.elementIds())), began);
  }
}
