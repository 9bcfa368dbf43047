package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.StoreRefusedException;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A store without savepoints refuses a batch so slowly that no half of it fits into the turn. */
final class SlowRefusalTest extends FaultFreeScenario {
  private static final int NOTES = 41;
  private static final int REFUSED = 3;

  @Test
  void theRecordAtFaultIsParkedAlthoughLiveEditsNeverPause() throws IOException {
    copy(NOTES, TWO_WAY, "");
    docs.trigger(
        "notes",
        row -> {
          if (row.get("text").equals(TestValues.text("bad"))) {
            environment.advance(Duration.ofMillis(200));
            throw new StoreRefusedException(StoreRefusedException.Kind.MISFIT, "it is bad");
          }
          return row;
        });
    int[] good = IntStream.range(1, NOTES).filter(id -> id != REFUSED).toArray();
    write(sql, "bad", REFUSED);
    write(sql, "second", good);
    AtomicInteger turns = new AtomicInteger();
    betweenTurns =
        () -> {
          assertThat(turns.incrementAndGet()).as("turns").isLessThan(100);
          write(sql, "live " + turns, NOTES);
          // The feed passes on one event at each call, and must have the edit by the next turn.
          IntStream.range(0, 100).forEach(unused -> environment.beforeCall());
        };

    runUntil(() -> IntStream.of(good).allMatch(id -> textOf(docs, id).equals("second")));

    assertThat(status().mappings().get(0).parked()).isEqualTo(1);
  }
}
