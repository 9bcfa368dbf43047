package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.BitSet;
import java.util.zip.CRC32C;

/** A Bloom filter with one hash function. It saves the statements about keys that a table lacks. */
final class KeyHashFilter {
  private static final int MASK = (1 << 20) - 1;

  private final BitSet bits = new BitSet();

  /** The ledger stores this hash, so it must be the same in every process. */
  static int hashOf(Key key) {
    CRC32C checksum = new CRC32C();
    checksum.update(LedgerEncoder.bytesOf(key));
    return (int) checksum.getValue();
  }

  void add(int hash) {
    bits.set(hash & MASK);
  }

  boolean mayContain(int hash) {
    return bits.get(hash & MASK);
  }

  boolean isEmpty() {
    return bits.isEmpty();
  }
}
