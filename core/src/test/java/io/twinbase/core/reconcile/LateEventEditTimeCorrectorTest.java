package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A feed reports a change after the read, at second 50, that has already shown it. */
final class LateEventEditTimeCorrectorTest {
  private static final Instant READ_AT = Instant.ofEpochSecond(50);

  @ParameterizedTest
  @CsvSource({
    // the edit's time so far, the event's time, the edit's time afterwards
    "10, 20, 20",
    "30, 20, 30",
    "10, 60, 10",
    "50, 20, 20",
    "50,  0, 50"
  })
  void anEventDatesOnlyAnEditThatItCanHaveMade(long before, long event, long after) {
    RecordState state =
        LateEventEditTimeCorrector.byRecord(
            withEdit("", "a=5", before), Side.FIRST, Instant.ofEpochSecond(event));

    assertThat(timeOfEdit(state)).isEqualTo(Instant.ofEpochSecond(after));
  }

  @Test
  void theApplicationsOwnTimeStays() {
    RecordState state =
        LateEventEditTimeCorrector.byRecord(
            withEdit("edited_at=at", "a=5 at=7", 10), Side.FIRST, Instant.ofEpochSecond(20));

    assertThat(timeOfEdit(state)).isEqualTo(Instant.ofEpochSecond(7));
  }

  private static RecordState withEdit(String settings, String edits, long second) {
    MergeFixture fixture = MergeFixture.inSync("a=0", settings).play("shop " + edits);
    RecordReadFromOneSide read =
        new RecordReadFromOneSide(
            Side.FIRST,
            fixture.content("shop"),
            Instant.ofEpochSecond(second),
            PendingChange.UNKNOWN_TIME,
            READ_AT,
            RecordReadFromOneSide.Mode.LIVE);
    return RecordMerger.merge(fixture.mapping(), fixture.state(), read).state();
  }

  private static Instant timeOfEdit(RecordState state) {
    return state.sideState(Side.SECOND).pending().get(RecordNotation.field("a")).at();
  }
}
