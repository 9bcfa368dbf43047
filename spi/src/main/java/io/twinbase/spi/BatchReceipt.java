package io.twinbase.spi;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import java.util.Set;

/**
 * A store's proof of the last batch that landed in it.
 *
 * @param batch its number; 0 if none ever did
 * @param body what the engine gave with it
 * @param missed which of its writes did not land, counted from 0, in a store that cannot commit
 *     them all as one
 */
public record BatchReceipt(long batch, Value.Bytes body, Set<Integer> missed) {
  public static final BatchReceipt NONE = new BatchReceipt(0, new byte[0]);

  public BatchReceipt(long batch, byte[] body) {
    this(batch, new Value.Bytes(body), Set.of());
  }

  /** The fault of a writer whose receipt has been fenced by another, or is not as it was left. */
  public static Problem fenced(StoreSettings settings, boolean byAnother) {
    if (!byAnother) {
      return Problem.unreachable(
          "The receipt in store "
              + settings.name()
              + " has been removed, or restored from a backup.",
          "Start again, and see 'twinbase status'.",
          null);
    }
    return Problem.superseded(
        "Another Twinbase named "
            + settings.writer()
            + " has begun to write to store "
            + settings.name()
            + ".",
        "Stop one of them, or give each configuration its own 'name'.");
  }
}
