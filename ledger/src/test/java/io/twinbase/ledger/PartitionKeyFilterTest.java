package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.ChangeFeed;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

final class PartitionKeyFilterTest {
  /** Existing split ledgers depend on these assignments. */
  @Test
  void theRuleIsPartOfTheFormat() {
    assertThat(
            Stream.of(-1L, 0L, 255L, 256L, 1024L, Long.MAX_VALUE)
                .map(id -> PartitionKeyFilter.ownerOf(Key.of(id), 4)))
        .containsExactly(3, 0, 0, 1, 0, 3);
    assertThat(
            Stream.of("a", "a~~", "usr_1", "usr_2", "")
                .map(id -> PartitionKeyFilter.ownerOf(Key.of(new Value.Text(id)), 16)))
        .containsExactly(14, 14, 15, 10, 6);
  }

  @Test
  void textsSpreadEvenly() {
    assertThat(
            IntStream.range(0, 8000)
                .boxed()
                .collect(
                    Collectors.groupingBy(
                        id -> PartitionKeyFilter.ownerOf(Key.of(new Value.Text("usr_" + id)), 8),
                        Collectors.counting()))
                .values())
        .hasSize(8)
        .allSatisfy(count -> assertThat(count).isBetween(850L, 1150L));
  }

  @Test
  void aLeapPassesNoKeyOfItsOwnAndLandsBeforeOne() {
    PartitionKeyFilter keyFilter = new PartitionKeyFilter(1, 3);
    for (long last = -1000; last < 1000; last++) {
      long landed =
          ((Value.Int) keyFilter.skipUnownedAfter(Key.of(last)).orElse(Key.of(last)).parts().get(0))
              .value();
      assertThat(LongStream.rangeClosed(last + 1, landed).mapToObj(Key::of))
          .noneMatch(keyFilter::owns);
      assertThat(keyFilter.owns(Key.of(landed + 1))).isTrue();
    }
  }

  @Test
  void aLetterComesBackWholeOrNotAtAll() {
    DirtyKeys.DirtyKey dirtyKey =
        new DirtyKeys.DirtyKey(Key.of(new Value.Text("é")), Instant.ofEpochSecond(1, 2));
    DirtyKeyMessage message =
        new DirtyKeyMessage(
            -1,
            2,
            3,
            List.of(
                new TracedFeedEvent.KeyDirtied(2, dirtyKey, Key.of(7)),
                new TracedFeedEvent.KeyDirtied(3, dirtyKey, null),
                new TracedFeedEvent.ReferencedRowChanged(
                    2, new BackReferences.BackReference("t", Key.of(1), true), dirtyKey),
                new TracedFeedEvent.ScanRequested(4),
                new TracedFeedEvent.StoreRestored(4),
                new TracedFeedEvent.Repairing(4),
                new TracedFeedEvent.Wiped(5, "t"),
                new TracedFeedEvent.TableInvalidated(new Place("s", "t")),
                new TracedFeedEvent.BarrierPassed(
                    9,
                    Map.of(
                        "a",
                        Optional.empty(),
                        "b",
                        Optional.of(
                            new ChangeFeed.ScanPolicy(Duration.ofSeconds(3), Set.of("t")))))));
    assertThat(DirtyKeyMessage.decode(message.encode())).contains(message);
    assertThat(DirtyKeyMessage.decode(message.encode().substring(0, 51))).isEmpty();
    assertThat(DirtyKeyMessage.decode("null")).isEmpty();
    assertThatThrownBy(() -> DirtyKeyMessage.decode("twinbase:2:AA")).hasMessageContaining("newer");
  }
}
