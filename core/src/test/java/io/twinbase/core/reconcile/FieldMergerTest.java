package io.twinbase.core.reconcile;

import static io.twinbase.core.reconcile.MergeFixture.assertOutcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.PerSide;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both sides edit the columns of one row. {@link MergeFixture} explains the tables. */
final class FieldMergerTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''               | shop a=5; docs b=1       | a=5 b=1        | ''
          conflicts=manual | shop a=5; docs b=1       | a=5 b=1        | ''
          conflicts=shop   | docs a=3                 | a=3 b=0        | ''
          conflicts=manual | shop a=5; sync; docs a=3 | a=3 b=0        | ''
          conflicts=manual | shop name=x; docs name=x | a=0 b=0 name=x | ''
          """)
  void editsThatDoNotMeetBothSurvive(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 b=0", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                      | shop a=5; docs a=3 b=1       | a=3 b=1    | EDIT a=5 vs a=3: docs
          ''                      | docs a=3 b=1; shop a=5       | a=5 b=1    | EDIT a=5 vs a=3: shop
          ''                      | shop a=5; docs a=3; shop b=1 | a=3 b=1    | EDIT a=5 vs a=3: docs
          ''                      | shop a=5; docs a=null        | a=null b=0 | EDIT a=5 vs a=null: docs
          conflicts=shop          | shop a=5; docs a=3 b=1       | a=5 b=1    | EDIT a=5 vs a=3: shop
          conflicts=docs          | shop a=5; docs a=3 b=1       | a=3 b=1    | EDIT a=5 vs a=3: docs
          conflicts=docs          | docs a=3 b=1; shop a=5       | a=3 b=1    | EDIT a=5 vs a=3: docs
          conflicts=shop a=docs   | shop a=5; docs a=3 b=1       | a=3 b=1    | EDIT a=5 vs a=3: docs
          conflicts=shop a=latest | shop a=5; docs a=3           | a=3 b=0    | EDIT a=5 vs a=3: docs
          """)
  void theRulePicksTheWinnerAndTheLoserIsLogged(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 b=0", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          conflicts=docs a=max | shop a=5; docs a=3 b=1 | a=5 b=1  | EDIT a=5 vs a=3: shop
          conflicts=shop a=min | shop a=5; docs a=3 b=1 | a=3 b=1  | EDIT a=5 vs a=3: docs
          a=max                | docs a=7; shop a=5     | a=7 b=0  | EDIT a=5 vs a=7: docs
          a=min                | shop a=5; docs a=7     | a=5 b=0  | EDIT a=5 vs a=7: shop
          a=max                | shop a=-5; docs a=null | a=-5 b=0 | EDIT a=-5 vs a=null: shop
          a=min                | docs a=5; shop a=null  | a=5 b=0  | EDIT a=null vs a=5: docs
          a=max                | docs a=-4              | a=-4 b=0 | ''
          a=min                | shop a=4               | a=4 b=0  | ''
          """)
  void maxAndMinCompareOnlyConcurrentEdits(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 b=0", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          conflicts=shop a=sum   | shop a=15; docs a=13 b=1                    | a=18 b=1 | ''
          conflicts=manual a=sum | shop a=9; docs a=9                          | a=8      | ''
          a=sum                  | shop a=15; docs a=5                         | a=10     | ''
          a=sum                  | shop a=11; read shop; shop a=12; docs a=20  | a=22     | ''
          a=sum                  | shop a=15; read shop; docs a=13; write docs | a=18     | ''
          a=sum                  | shop a=15; docs a=13; sync; sync            | a=18     | ''
          b=sum                  | shop b=2                                    | a=10 b=2 | ''
          b=sum                  | shop b=2; docs b=3                          | a=10 b=5 | ''
          """)
  void aSumCountsEachChangeOnce(String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=10", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          together=a,b                  | shop a=5; docs b=7     | a=0 b=7            | EDIT a=5 b=0 vs a=0 b=7: docs
          together=a,b                  | docs b=7; shop a=5     | a=5 b=0            | EDIT a=5 b=0 vs a=0 b=7: shop
          together=a,b conflicts=shop   | shop a=5; docs a=3 b=1 | a=5 b=0            | EDIT a=5 b=0 vs a=3 b=1: shop
          together=a,b                  | shop a=5; docs name=x  | a=5 b=0 name=x     | ''
          together=a,b conflicts=manual | shop a=5; docs b=7     | a=5 b=0 vs a=0 b=7 | EDIT a=5 b=0 vs a=0 b=7: open
          """)
  void fieldsThatGoTogetherAreNeverMixed(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 b=0", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          edited_at=at | shop a=5 at=60; docs a=3 b=1 at=50 | a=5 at=60 b=1 | EDIT a=5 vs a=3: shop
          edited_at=at | docs a=3 at=60; shop a=5 at=50     | a=3 at=60     | EDIT a=5 vs a=3: docs
          edited_at=at | shop a=5 at=50; docs a=3 at=50     | a=5 at=50     | EDIT a=5 vs a=3: shop
          edited_at=at | docs a=3; shop a=5 at=50           | a=3 at=50     | EDIT a=5 vs a=3: docs
          edited_at=at | shop a=5 at=9999; docs delete      | a=5 at=9999   | DELETE a=5 at=9999 vs none: shop
          edited_at=at | docs delete; shop a=5 at=50        | none          | DELETE a=5 at=50 vs none: docs
          """)
  void theApplicationsOwnTimeDecidesIfTheEditSetsIt(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 at=1", settings, history, outcome, conflicts);
  }

  @Test
  void theConflictLogHasTheApplicationsTimes() {
    PerSide<Conflict.Version> versions =
        MergeFixture.inSync("a=0", "edited_at=at")
            .play("shop a=5 at=60; docs a=3 at=50; sync")
            .conflict()
            .versions();

    assertThat(versions.first().at()).isEqualTo(Instant.ofEpochSecond(60));
    assertThat(versions.second().at()).isEqualTo(Instant.ofEpochSecond(50));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          conflicts=manual | docs b=1                           | a=5 b=1 vs a=3 b=1               | EDIT a=5 vs a=3: open
          conflicts=manual | shop a=6 b=2                       | a=6 b=2 vs a=3 b=2               | EDIT a=6 vs a=3: open
          a=manual         | shop name=x; docs name=y           | a=5 b=0 name=y vs a=3 b=0 name=y | EDIT a=5 vs a=3: open; EDIT name=x vs name=y: docs
          a=manual         | shop a=3                           | a=3 b=0                          | ''
          a=manual         | shop a=4; docs a=4; sync; docs a=9 | a=9 b=0                          | ''
          """)
  void anOpenConflictHoldsUpOnlyItsFieldAndEndsWhenTheSidesAgree(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 b=0", settings, "shop a=5; docs a=3; sync; " + history, outcome, conflicts);
  }
}
