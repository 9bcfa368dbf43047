package io.twinbase.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class RefusalSearchTest {
  private static final List<Integer> ITEMS = IntStream.range(0, 2000).boxed().toList();

  private final List<Integer> written = new ArrayList<>();
  private final List<Integer> refused = new ArrayList<>();
  private int attempts;

  private void search(Predicate<List<Integer>> refuses) {
    RefusalSearch.run(
        ITEMS,
        group -> {
          attempts++;
          if (refuses.test(group)) {
            return Optional.of("refused");
          }
          written.addAll(group);
          return Optional.empty();
        },
        (item, reason) -> refused.add(item));
  }

  @ParameterizedTest
  @CsvSource({
    // every nth item is refused, starting at this one; the most attempts
    "9999, 9999, 12",
    "9999, 0, 24",
    "9999, 1234, 30",
    "9999, 1999, 30",
    "100, 37, 240",
    "10, 5, 1210",
    "2, 1, 2100",
    "1, 0, 2000"
  })
  void findsExactlyTheRefusedItems(int every, int first, int mostAttempts) {
    Predicate<Integer> isBad = item -> item >= first && (item - first) % every == 0;
    search(group -> group.stream().anyMatch(isBad));
    assertThat(refused).isEqualTo(ITEMS.stream().filter(isBad).toList());
    assertThat(written).isEqualTo(ITEMS.stream().filter(isBad.negate()).toList());
    assertThat(attempts).isLessThanOrEqualTo(mostAttempts);
  }

  @Test
  void blamesNoItemForAGroupThatFailsOnlyTogether() {
    search(group -> group.size() > 4);
    assertThat(refused).isEmpty();
    assertThat(written).isEqualTo(ITEMS);
  }
}
