package io.twinbase.engine.ledger;

import io.twinbase.core.reconcile.Landing;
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
 * @param landings the records in the order in which they were written
 */
public record ReceiptBody(int lane, Map<Key, Landing> landings) {
  /** A batch has a body for each lane that it wrote to. */
  public static byte[] encode(List<ReceiptBody> bodies) {
    return Encoder.bytes(out -> bodies.forEach(body -> body.encode(out)));
  }

  /** The number of the lane's mapping; see {@link Mappings.State#lane}. */
  public int mapping() {
    return lane / 2;
  }

  /** Without the writes that did not commit, which {@code missed} lists by their position. */
  public Map<Key, Landing> landed(Set<Integer> missed) {
    List<Key> keys = List.copyOf(landings.keySet());
    Map<Key, Landing> landed = new LinkedHashMap<>(landings);
    IntStream.range(0, keys.size())
        .filter(missed::contains)
        .mapToObj(keys::get)
        .forEach(landed::remove);
    return landed;
  }

  /** A lane's number is complemented if each of its landings is followed by element ids. */
  private void encode(Encoder out) {
    boolean hasIds = landings.values().stream().anyMatch(each -> !each.elementIds().isEmpty());
    out.number(hasIds ? ~lane : lane);
    out.each(
        landings.entrySet(),
        written -> {
          out.key(written.getKey());
          out.landing(written.getValue());
          if (hasIds) {
            out.elementIds(written.getValue().elementIds());
          }
        });
  }

  public static List<ReceiptBody> decode(byte[] bytes) {
    return Decoder.read(
        bytes,
        in -> {
          List<ReceiptBody> bodies = new ArrayList<>();
          while (in.hasMore()) {
            int lane = (int) in.number();
            bodies.add(
                lane >= 0
                    ? new ReceiptBody(lane, in.pairs(in::key, in::landing))
                    : new ReceiptBody(
                        ~lane,
                        in.pairs(in::key, () -> in.landing().withElementIds(in.elementIds()))));
          }
          return bodies;
        });
  }
}
