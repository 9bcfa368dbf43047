package io.twinbase.journal;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.ledger.JournalSpool;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class JournalBatchCutterTest {
  private static JournalSpool.Bundle bundle(long id, int sealedAt, int items) {
    return new JournalSpool.Bundle(id, Instant.ofEpochSecond(sealedAt), items, items);
  }

  @Test
  void takesEveryJournalUpToTheSameTime() {
    Map<String, List<JournalSpool.Bundle>> spools = new TreeMap<>();
    spools.put(
        "sales",
        List.of(bundle(1, 1, 1500), bundle(3, 2, 1500), bundle(4, 2, 1500), bundle(6, 3, 1)));
    spools.put("stock", List.of(bundle(2, 1, 1), bundle(5, 2, 1), bundle(7, 3, 1)));
    assertThat(JournalBatchCutter.cut(spools)).isEqualTo(Map.of("sales", 4L, "stock", 5L));
  }

  @Test
  void dividesOnlyWhatIsTooLargeForOneWrite() {
    List<JournalSpool.Bundle> huge =
        IntStream.rangeClosed(2, 60).mapToObj(id -> bundle(id, 2, 500)).toList();
    assertThat(JournalBatchCutter.cut(Map.of("sales", huge, "stock", List.of(bundle(1, 1, 1)))))
        .isEqualTo(Map.of("stock", 1L));
    assertThat(JournalBatchCutter.cut(Map.of("sales", huge))).isEqualTo(Map.of("sales", 6L));
  }
}
