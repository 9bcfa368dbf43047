package io.twinbase.ledger;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Maps encoded keys to encoded record states, with one array for each record. A {@code HashMap}
 * needs seven objects and more than twice the memory, and the more states fit in memory, the fewer
 * times each page of the table is rewritten.
 */
final class PackedStateMap {
  /** An array's header, its key's length, and its share of the slots. */
  private static final int OVERHEAD_BYTES = 40;

  // An open-addressing table, at most half full. An entry is the key's length, the key and the
  // state.
  private byte[] @Nullable [] entries = new byte[16][];
  private int[] hashes = new int[16];
  private int size;
  private long bytes;

  byte @Nullable [] get(byte[] key) {
    byte[] entry = entries[slotOf(key, hash(key))];
    return entry == null ? null : stateOf(entry);
  }

  void put(byte[] key, byte[] state) {
    int hash = hash(key);
    int slot = slotOf(key, hash);
    byte[] former = entries[slot];
    byte[] entry =
        ByteBuffer.allocate(Integer.BYTES + key.length + state.length)
            .putInt(key.length)
            .put(key)
            .put(state)
            .array();
    entries[slot] = entry;
    hashes[slot] = hash;
    bytes += entry.length + (former == null ? OVERHEAD_BYTES : -former.length);
    // Keys that collide count as memory too. The map is then flushed early, and its searches stay
    // short.
    bytes += (slot - hash) & (entries.length - 1);
    if (former == null && 2 * ++size > entries.length) {
      grow();
    }
  }

  int size() {
    return size;
  }

  /** The approximate memory that the map uses. */
  long bytes() {
    return bytes;
  }

  /** Visits the keys and their states, in the order of the keys' bytes. */
  void forEachInOrder(BiConsumer<byte[], byte[]> visitor) {
    Arrays.stream(entries)
        .filter(Objects::nonNull)
        .sorted(
            (a, b) ->
                Arrays.compareUnsigned(a, Integer.BYTES, keyEnd(a), b, Integer.BYTES, keyEnd(b)))
        .forEachOrdered(
            entry ->
                visitor.accept(
                    Arrays.copyOfRange(entry, Integer.BYTES, keyEnd(entry)), stateOf(entry)));
  }

  /** Returns the slot that has a key, or else the free slot in which the key belongs. */
  private int slotOf(byte[] key, int hash) {
    for (int slot = hash & (entries.length - 1); ; slot = (slot + 1) & (entries.length - 1)) {
      byte[] entry = entries[slot];
      if (entry == null
          || (hashes[slot] == hash
              && Arrays.equals(entry, Integer.BYTES, keyEnd(entry), key, 0, key.length))) {
        return slot;
      }
    }
  }

  private void grow() {
    byte[] @Nullable [] formerEntries = entries;
    int[] formerHashes = hashes;
    entries = new byte[2 * formerEntries.length][];
    hashes = new int[entries.length];
    for (int i = 0; i < formerEntries.length; i++) {
      if (formerEntries[i] != null) {
        int slot = formerHashes[i] & (entries.length - 1);
        while (entries[slot] != null) {
          slot = (slot + 1) & (entries.length - 1);
        }
        entries[slot] = formerEntries[i];
        hashes[slot] = formerHashes[i];
      }
    }
  }

  private static int hash(byte[] key) {
    long hash = key.length;
    for (byte next : key) {
      hash = Long.rotateLeft((hash ^ next) * 0x9e3779b97f4a7c15L, 32);
    }
    return (int) hash;
  }

  private static int keyEnd(byte[] entry) {
    return Integer.BYTES + ByteBuffer.wrap(entry).getInt();
  }

  private static byte[] stateOf(byte[] entry) {
    return Arrays.copyOfRange(entry, keyEnd(entry), entry.length);
  }
}
