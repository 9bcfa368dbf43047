package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Tests how the guard against mass loss reacts when all records of a small table vanish. */
final class SmallTableLossGuardTest extends FaultFreeScenario {
  @Test
  void announcedDeletesReplicate() throws IOException {
    copy(3, TWO_WAY, "");
    delete(sql, 1, 2, 3);
    sync();
    assertThat(docs.contents().of("notes")).isEmpty();
  }

  @Test
  void aLossThatIsHeldAcrossRestartsStillPauses() throws IOException {
    copy(3, TWO_WAY, "");
    sqlFeed.drops = event -> event instanceof FeedEvent.Change;
    delete(sql, 1, 2, 3);
    runUntil(() -> audit().repairing());
    for (int turns = 1; turns < 6; turns++) {
      kill();
      for (int turn = 0; turn < turns; turn++) {
        attempt(running -> running.work());
      }
    }
    sync();
    assertThat(status().mappings().get(0).paused()).contains("All 3 records");
    assertThat(docs.contents().of("notes")).hasSize(3);
  }
}
