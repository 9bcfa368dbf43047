package io.twinbase.core.reconcile;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A row outlives its expired document. {@link MergeFixture} explains the tables. */
final class ExpiredDocumentRowPreserverTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''       | ''                       | ''                | a=0 vs none
          ''       | ''                       | sync; shop b=1    | a=0 b=1
          ''       | shop a=5; read shop      | ''                | a=5
          ''       | ''                       | sync; shop delete | none
          a=manual | shop a=5; docs a=3; sync | ''                | a=5 vs none
          """)
  void theDocumentReturnsOnlyWithAnEditToItsRow(
      String settings, String before, String after, String outcome) {
    MergeFixture fixture = MergeFixture.inSync("a=0", settings).play(before + "; docs delete");

    fixture.setState(ExpiredDocumentRowPreserver.keepRows(fixture.mapping(), fixture.state()));

    fixture.play(after).assertAfterSync(outcome, "");
  }
}
