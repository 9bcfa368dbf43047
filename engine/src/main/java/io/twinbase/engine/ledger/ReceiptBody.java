package io.twinbase.engine.ledger;

import io.twinbase.core.reconcile.Landing;
import io.twinbase.core.value.Key;
import java.util.Map;

/**
 * What a receipt says of its batch: enough to settle it after a crash.
 *
 * @param landings the records in the order in which they were written
 */
public record ReceiptBody(int lane, Map<Key, Landing> landings) {
  public byte[] encode() {
    return Encoder.bytes(
        out -> {
          out.number(lane);
          out.each(
              landings.entrySet(),
              written -> {
                out.key(written.getKey());
                out.landing(written.getValue());
              });
        });
  }

  public static ReceiptBody decode(byte[] bytes) {
    Decoder in = new Decoder(bytes);
    return new ReceiptBody((int) in.number(), in.pairs(in::key, in::landing));
  }
}
