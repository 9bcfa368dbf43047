package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class BinaryDeltaTest {
  private final Random random = new Random(1);

  /** Few different values make samples ambiguous. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 256})
  void aDeltaGivesItsTarget(int values) {
    for (int round = 0; round < 500; round++) {
      byte[] base = bytes(round * 5, values);
      byte[] target = base;
      for (int edits = random.nextInt(5); edits > 0; edits--) {
        target = edited(target, values);
      }
      assertThat(BinaryDelta.apply(base, BinaryDelta.between(base, target))).isEqualTo(target);
      assertThat(BinaryDelta.apply(base, BinaryDelta.between(base, new byte[0]))).isEmpty();
    }
  }

  private byte[] bytes(int length, int values) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) random.nextInt(values);
    }
    return bytes;
  }

  private byte[] edited(byte[] bytes, int values) {
    int start = random.nextInt(bytes.length + 1);
    int end = Math.min(bytes.length, start + random.nextInt(300));
    byte[] inserted = bytes(random.nextInt(300), values);
    return ByteBuffer.allocate(bytes.length - (end - start) + inserted.length)
        .put(bytes, 0, start)
        .put(inserted)
        .put(bytes, end, bytes.length - end)
        .array();
  }
}
