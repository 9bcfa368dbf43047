package io.twinbase.ledger;

import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What a receipt says of its batch: enough to settle it after a crash.
 *
 * @param results the records in the order in which they were written
 */
public record ReceiptBody(int sideId, Map<Key, WriteResult> results) {
  /** A batch has a body for each lane that it wrote to. */
  public static byte[] encode(List<ReceiptBody> bodies) {
    return LedgerEncoder.bytes(out -> bodies.forEach(body -> body.encode(out)));
  }

  /** The number of the lane's mapping; see {@link MappingStateTable.State#sideId}. */
  public int mapping() {
    return sideId / 2;
  }

  /** Without the writes that did not commit, which {@code missed} lists by their position. */
  public Map<Key, WriteResult> committedResults(Set<Integer> missed) {
    List<Key> keys = List.copyOf(results.keySet());
    Map<Key, WriteResult> landed = new LinkedHashMap<>(results);
    IntStream.range(0, keys.size())
        .filter(missed::contains)
        .mapToObj(keys::get)
        .forEach(landed::remove);
    return landed;
  }

  /** A lane's number is complemented if each of its landings is followed by element ids. */
  private void encode(LedgerEncoder out) {
    boolean hasIds = results.values().stream().anyMatch(each -> !each.elementIds().isEmpty());
    out.number(hasIds ? ~sideId : sideId);
    out.each(
        results.entrySet(),
        written -> {
          out.key(written.getKey());
          out.landing(written.getValue());
          if (hasIds) {
            out.elementIds(written.getValue().elementIds());
          }
        });
  }

  public static List<ReceiptBody> decode(byte[] bytes) {
    return LedgerDecoder.read(
        bytes,
        in -> {
          List<ReceiptBody> bodies = new ArrayList<>();
          while (in.hasMore()) {
            int sideId = (int) in.number();
            bodies.add(
                sideId >= 0
                    ? new ReceiptBody(sideId, in.pairs(in::key, in::result))
                    : new ReceiptBody(
                        ~sideId,
                        in.pairs(in::key, () -> in.result().withElementIds(in.elementIds()))));
          }
          return bodies;
        });
  }
}
