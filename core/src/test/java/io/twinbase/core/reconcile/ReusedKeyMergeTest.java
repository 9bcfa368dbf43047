package io.twinbase.core.reconcile;

import static io.twinbase.core.reconcile.MergeFixture.assertOutcome;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@link RecordMerger} meets a key that was deleted and used again. {@link MergeFixture} explains
 * the tables.
 */
final class ReusedKeyMergeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a=sum | docs a=15; sync; shop delete; shop a=1 code=y      | a=1 code=y      | ''
          a=sum | docs a=15; read docs; shop delete; shop a=1 code=y | a=1 code=y      | DELETE none vs a=15 code=x: shop
          a=sum | docs a=15; shop delete; shop a=1 code=y; read shop | a=1 code=y      | DELETE a=1 code=y vs a=15 code=x: shop
          ''    | docs b=1; shop delete; shop a=1 code=x             | a=1 b=1 code=x  | ''
          ''    | docs b=1; shop delete a=10 code=y                  | a=10 b=1 code=y | ''
          ''    | docs delete; docs a=1 code=y                       | a=1 code=y      | ''
          """)
  void aNewRecordInheritsNoEditOfTheOldOne(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=10 code=x", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          '' | docs lines[1].qty=77; shop -lines[1]; shop lines[1].qty=7 lines[1].sku=jam            | lines[1].qty=77 lines[1].sku=jam | ''
          '' | docs lines[1].qty=77; read docs; shop -lines[1]; shop lines[1].qty=7 lines[1].sku=oil | lines[1].qty=7 lines[1].sku=oil  | DELETE none vs lines[1].qty=77 lines[1].sku=jam: shop
          """)
  void anEditToADeletedElementGoesToTheConflictLog(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("lines[1].qty=7 lines[1].sku=jam", settings, history, outcome, conflicts);
  }
}
