package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a side has lost is written back, and its other edits replicate. {@link MergeFixture}
 * explains the tables.
 */
final class MissingDataWriteBackSchedulerTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''       | shop a=null b=5                           | a         | a=10 b=5 lines[1].qty=1
          ''       | shop -lines[1] a=null                     | lines[1]. | a=null lines[1].qty=1
          ''       | shop delete                               | .         | a=10 lines[1].qty=1
          ''       | docs a=3; read docs; shop a=null          | a         | a=3 lines[1].qty=1
          ''       | docs -lines[1]; read docs; shop -lines[1] | lines[1]. | a=10
          a=sum    | shop a=null                               | a         | a=10 lines[1].qty=1
          a=manual | shop a=5; docs a=3; sync; shop a=null     | a         | a=3 lines[1].qty=1
          """)
  void aLossIsNoEdit(String settings, String history, String lost, String outcome) {
    MergeFixture fixture = MergeFixture.inSync("a=10 lines[1].qty=1", settings).play(history);
    MissingDataWriteBackScheduler repairer = repairerOf(fixture);

    repairer.restore(RecordNotation.field(lost));
    fixture.record(repairer.finish());

    fixture.assertAfterSync(outcome, "");
  }

  @Test
  void anOldValueGivesWayAndIsLogged() {
    MergeFixture fixture = MergeFixture.inSync("a=10", "").play("shop a=1");
    MissingDataWriteBackScheduler repairer = repairerOf(fixture);

    repairer.log(RecordNotation.field("a"), Side.SECOND);
    repairer.restore(RecordNotation.field("a"));
    fixture.record(repairer.finish());

    fixture.assertAfterSync("a=10", "EDIT a=1 vs a=10: docs");
  }

  private static MissingDataWriteBackScheduler repairerOf(MergeFixture fixture) {
    return new MissingDataWriteBackScheduler(
        fixture.mapping(), fixture.state(), Side.FIRST, fixture.content("shop"));
  }
}
