package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

final class PackedStateMapTest {
  @Test
  void behavesLikeASortedMapOfBytes() {
    Random random = new Random(1);
    PackedStateMap packed = new PackedStateMap();
    SortedMap<byte[], byte[]> expected = new TreeMap<>(Arrays::compareUnsigned);
    for (int step = 0; step < 5000; step++) {
      byte[] key = bytes(random, 3);
      assertThat(packed.get(key)).isEqualTo(expected.get(key));
      byte[] state = bytes(random, 20);
      packed.put(key, state);
      expected.put(key, state);
    }
    List<byte[]> keys = new ArrayList<>();
    packed.forEachInOrder(
        (key, state) -> {
          assertThat(state).isEqualTo(expected.get(key));
          keys.add(key);
        });
    assertThat(keys).containsExactlyElementsOf(expected.keySet()).hasSize(packed.size());
  }

  private static byte[] bytes(Random random, int lengthBound) {
    byte[] bytes = new byte[random.nextInt(lengthBound)];
    random.nextBytes(bytes);
    return bytes;
  }
}
