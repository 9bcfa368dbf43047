package io.twinbase.kernel.mapping;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

final class BackgroundPageSizerTest {
  private final BackgroundPageSizer sizer = new BackgroundPageSizer();

  /** Copies pages from a quick source into a target that takes a millisecond for each record. */
  private void copy(int roundTripMillis) {
    for (int page = 0, records = 16; page < 30; page++, records = sizer.nextPage()) {
      sizer.afterRead(records, Duration.ofMillis(1));
      sizer.afterWrite(records, Duration.ofMillis(roundTripMillis + records));
    }
  }

  @Test
  void aPageForASlowStoreTakesAFifthOfASecond() {
    copy(10);
    assertThat(sizer.records()).isBetween(180, 190);
  }

  @Test
  void aPageForADistantStoreIsWorthItsRoundTrips() {
    copy(300);
    assertThat(sizer.records()).isBetween(300, 340);
  }

  @Test
  void aSlowStartDoesNotPassForADistantStore() {
    sizer.afterWrite(16, Duration.ofSeconds(1));
    sizer.afterWrite(1000, Duration.ofSeconds(1));
    for (int page = 0; page < 30; page++) {
      int records = sizer.nextPage();
      sizer.afterWrite(records, Duration.ofMillis(10 + records));
    }
    assertThat(sizer.records()).isBetween(180, 190);
  }

  @Test
  void oneSlowRecordDoesNotShrinkThePages() {
    copy(10);
    int before = sizer.records();
    sizer.afterWrite(1, Duration.ofSeconds(2));
    assertThat(sizer.records()).isEqualTo(before);
  }

  @Test
  void aScanThatWritesNothingGoesAtThePaceOfItsReads() {
    copy(10);
    for (int page = 0; page < 10; page++) {
      sizer.afterRead(sizer.records(), Duration.ofMillis(1 + sizer.records() / 10));
    }
    assertThat(sizer.records()).isBetween(1800, 2000);
  }
}
