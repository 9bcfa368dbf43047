package io.twinbase.ledger;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * The records that one of some partitions answers for. Integers are dealt out in stripes, so that a
 * scan can leap over those of the others, and other keys by a hash. The rule is part of the
 * ledger's format.
 */
public record PartitionKeyFilter(int index, int partitions) {
  public static final PartitionKeyFilter ALL = new PartitionKeyFilter(0, 1);

  /** That of the relay. */
  public static final PartitionKeyFilter NONE =
      new PartitionKeyFilter(PostgresLedgerServer.MAIN, 1);

  /** So many consecutive integers belong together. */
  public static final int STRIPE = 256;

  public static int ownerOf(Key record, int partitions) {
    Value first = record.parts().isEmpty() ? NULL : record.parts().get(0);
    if (first instanceof Value.Int whole) {
      return Math.floorMod(Math.floorDiv(whole.value(), STRIPE), partitions);
    }
    // Rows whose keys spell the same id are told apart by tildes, and must meet in one partition.
    Key plain =
        first instanceof Value.Text text && record.parts().size() == 1
            ? Key.of(new Value.Text(withoutTildes(text.value())))
            : record;
    CRC32C sum = new CRC32C();
    sum.update(LedgerEncoder.bytesOf(plain));
    return (int) (((sum.getValue() * 0x9e3779b97f4a7c15L) >>> 33) % partitions);
  }

  private static String withoutTildes(String text) {
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == '~') {
      end--;
    }
    return text.substring(0, end);
  }

  public boolean owns(Key record) {
    return (partitions == 1 ? 0 : ownerOf(record, partitions)) == index;
  }

  /**
   * The key just before the next that it owns. Empty if that follows at once, or if the key is no
   * integer.
   */
  public Optional<Key> skipUnownedAfter(Key key) {
    if (key.parts().size() != 1
        || !(key.parts().get(0) instanceof Value.Int last)
        || last.value() > Long.MAX_VALUE / 2) {
      return Optional.empty();
    }
    long stripe = Math.floorDiv(last.value() + 1, STRIPE);
    int ahead = Math.floorMod(index - stripe, partitions);
    return ahead == 0 ? Optional.empty() : Optional.of(Key.of((stripe + ahead) * STRIPE - 1));
  }
}
