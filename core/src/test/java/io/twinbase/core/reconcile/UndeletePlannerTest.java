package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.ValueMismatchException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Deleted rows are restored to both sides. {@link MergeFixture} explains the tables. */
final class UndeletePlannerTest {
  private static final String ORDER = "a=0 lines[]=2,1 lines[1].qty=1 lines[2].qty=2";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          docs delete                                   | .        | a=0 lines[]=2,1 lines[1].qty=1 lines[2].qty=2
          docs -lines[2]                                | lines[2] | a=0 lines[]=2,1 lines[1].qty=1 lines[2].qty=2
          docs -lines[2]; sync; shop a=5 lines[3].qty=3 | lines[2] | a=5 lines[]=2,1,3 lines[1].qty=1 lines[2].qty=2 lines[3].qty=3
          """)
  void aRestoredRowReturnsToItsPlace(String history, String row, String outcome) {
    restore(history, row).assertAfterSync(outcome, "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          docs delete; sync; shop a=5               | .        | another record now uses its key
          docs -lines[2]; sync; shop lines[2].qty=9 | lines[2] | another row now has the key of lines[2]
          docs -lines[2]; sync; shop delete         | lines[2] | the parent of lines[2] has been deleted too
          """)
  void aRestoreOverwritesNothing(String history, String row, String reason) {
    assertThatThrownBy(() -> restore(history, row))
        .isInstanceOf(ValueMismatchException.class)
        .hasMessageStartingWith(reason);
  }

  @Test
  void theTablesAreWrittenFirst() {
    MergeFixture fixture = restore("docs delete", ".");
    assertThat(UndeletePlanner.awaitsTables(fixture.mapping(), fixture.state(), Side.SECOND))
        .isTrue();

    fixture.play("write shop");
    assertThat(UndeletePlanner.awaitsTables(fixture.mapping(), fixture.state(), Side.SECOND))
        .isFalse();
  }

  @Test
  void aRestoreThatTheTablesRefuseDoesNotReachTheDocuments() {
    MergeFixture fixture = restore("docs -lines[2]", "lines[2]").play("discard shop; sync");

    assertThat(fixture.content("docs").has(RecordNotation.row("lines[2]"))).isFalse();
    assertThat(fixture.conflicts()).contains("DISCARDED none vs lines[2].qty=2");
  }

  @Test
  void discardingARestoreKeepsAnApplicationsEditsToTheRecord() {
    MergeFixture fixture =
        restore("docs -lines[2]", "lines[2]").play("docs a=3; read docs; discard shop; sync");

    assertThat(fixture.content("shop").has(RecordNotation.row("lines[2]"))).isFalse();
    assertThat(fixture.content("shop").row(RowPath.ROOT).get("a"))
        .isEqualTo(RecordNotation.value("3"));
    assertThat(fixture.content("docs")).isEqualTo(fixture.content("shop"));
  }

  private static MergeFixture restore(String history, String row) {
    MergeFixture fixture = MergeFixture.inSync(ORDER, "lines.order=writable");
    List<RowPath> deleted = List.of(RecordNotation.row(row));
    RecordContent captured = UndeletePlanner.capture(fixture.content("shop"), deleted);
    fixture.play(history + "; sync");
    fixture.setState(
        UndeletePlanner.restore(
            fixture.mapping(), fixture.state(), deleted, captured, Instant.ofEpochSecond(2_000)));
    return fixture;
  }
}
