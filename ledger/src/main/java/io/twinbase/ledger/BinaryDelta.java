package io.twinbase.ledger;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Describes bytes as ranges of their earlier version with new bytes in between. It finds the ranges
 * by trimming what both versions start and end with, and then splitting both at a sample from the
 * middle. A sample that is missing or ambiguous only makes the delta longer.
 */
final class BinaryDelta {
  private static final int SAMPLE = 64;
  private static final int MOST_SPLITS = 16;

  private final LedgerEncoder out;
  private final byte[] base;
  private final byte[] target;
  // The steps so far give this many of the target's bytes.
  private int written;

  private BinaryDelta(LedgerEncoder out, byte[] base, byte[] target) {
    this.out = out;
    this.base = base;
    this.target = target;
  }

  static byte[] between(byte[] base, byte[] target) {
    return LedgerEncoder.bytes(
        out -> {
          out.number(target.length);
          BinaryDelta delta = new BinaryDelta(out, base, target);
          delta.compare(0, base.length, 0, target.length, MOST_SPLITS);
          if (delta.written < target.length) {
            delta.step(target.length, 0, 0);
          }
        });
  }

  static byte[] apply(byte[] base, byte[] delta) {
    return LedgerDecoder.read(
        delta,
        in -> {
          ByteBuffer target = ByteBuffer.allocate((int) in.number());
          while (target.hasRemaining()) {
            target.put(in.blob()).put(base, (int) in.number(), (int) in.number());
          }
          return target.array();
        });
  }

  private void compare(int baseStart, int baseEnd, int start, int end, int splits) {
    int mismatch = Arrays.mismatch(base, baseStart, baseEnd, target, start, end);
    int prefix = mismatch < 0 ? end - start : mismatch;
    int suffix = 0;
    while (prefix + suffix < Math.min(baseEnd - baseStart, end - start)
        && base[baseEnd - suffix - 1] == target[end - suffix - 1]) {
      suffix++;
    }
    copy(start, baseStart, prefix);
    split(baseStart + prefix, baseEnd - suffix, start + prefix, end - suffix, splits);
    copy(end - suffix, baseEnd - suffix, suffix);
  }

  private void split(int baseStart, int baseEnd, int start, int end, int splits) {
    if (splits == 0 || end - start < 2 * SAMPLE) {
      return;
    }
    int middle = start + (end - start) / 2;
    for (int at = baseStart; at + SAMPLE <= baseEnd; at++) {
      if (base[at] == target[middle]
          && Arrays.equals(base, at, at + SAMPLE, target, middle, middle + SAMPLE)) {
        compare(baseStart, at, start, middle, splits - 1);
        compare(at, baseEnd, middle, end, splits - 1);
        return;
      }
    }
  }

  private void copy(int start, int baseStart, int length) {
    if (length > 0) {
      step(start, baseStart, length);
    }
  }

  /** Writes the new bytes before {@code start}, and the range of the base that follows them. */
  private void step(int start, int baseStart, int length) {
    out.blob(Arrays.copyOfRange(target, written, start));
    out.number(baseStart);
    out.number(length);
    written = start + length;
  }
}
