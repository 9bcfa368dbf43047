package io.twinbase.core.reconcile;

import static io.twinbase.core.reconcile.MergeFixture.assertOutcome;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@link RecordMerger} meets edits that may not replicate. {@link MergeFixture} explains the
 * tables.
 */
final class ReadOnlyFieldMergeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a=read_only         | docs a=3 b=1                  | a=0 b=1 lines[1].qty=1            | READ_ONLY a=0 vs a=3: shop
          a=read_only         | shop a=5                      | a=5 lines[1].qty=1                | ''
          a=insert_only       | docs a=3                      | a=0 lines[1].qty=1                | READ_ONLY a=0 vs a=3: shop
          allow=insert,delete | docs a=3 lines[1].qty=2       | a=0 lines[1].qty=2                | READ_ONLY a=0 vs a=3: shop
          allow=update        | docs delete                   | a=0 lines[1].qty=1                | READ_ONLY a=0 lines[1].qty=1 vs none: shop
          lines.allow=update  | docs delete                   | a=0 lines[1].qty=1                | READ_ONLY a=0 lines[1].qty=1 vs none: shop
          lines.allow=insert  | docs lines[1].qty=2           | a=0 lines[1].qty=1                | READ_ONLY lines[1].qty=1 vs lines[1].qty=2: shop
          lines.allow=insert  | docs -lines[1] lines[2].qty=2 | a=0 lines[1].qty=1 lines[2].qty=2 | READ_ONLY lines[1].qty=1 vs none: shop
          lines.allow=update  | docs lines[2].qty=2           | a=0 lines[1].qty=1                | READ_ONLY none vs lines[2].qty=2: shop
          lines.allow=update  | shop -lines[1]                | a=0                               | ''
          """)
  void anEditThatIsNotAllowedIsRevertedAndLogged(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0 lines[1].qty=1", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          customer=read_only | shop customer.city=York                                                   | customer_id=1 customer.city=York | ''
          customer=read_only | docs customer.city=Hull                                                   | customer_id=1 customer.city=Bath | READ_ONLY customer.city=Bath vs customer.city=Hull: shop
          customer=writable  | docs customer.city=Hull                                                   | customer_id=1 customer.city=Hull | ''
          customer=writable  | shop customer_id=2 customer.city=York; read shop; docs customer.city=Hull | customer_id=2 customer.city=York | READ_ONLY customer.city=York vs customer.city=Hull: shop
          customer=writable  | docs customer.city=Hull; read docs; shop customer_id=2 customer.city=York | customer_id=2 customer.city=York | EDIT customer.city=York vs customer.city=Hull: shop
          """)
  void anEditNeverReachesTheWrongPointedAtRow(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("customer_id=1 customer.city=Bath", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          from=shop | shop a=5                         | a=5  | ''
          from=shop | shop delete                      | none | ''
          from=shop | docs a=3                         | a=0  | READ_ONLY a=0 vs a=3: shop
          from=docs | shop a=5                         | a=0  | READ_ONLY a=5 vs a=0: docs
          from=shop | docs delete                      | a=0  | READ_ONLY a=0 vs none: shop
          from=shop | shop delete; read shop; docs a=3 | none | DELETE none vs a=3: shop
          """)
  void aOneWayTargetNeverChangesItsSource(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0", settings, history, outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          customer=read_only | docs customer_id=2 customer.city=York | customer_id=2 customer.city=York | ''
          customer=read_only | docs customer_id=2 customer.city=Hull | customer_id=2 customer.city=York | READ_ONLY customer.city=York vs customer.city=Hull: shop
          customer=read_only | docs customer_id=2                    | customer_id=2 customer.city=York | ''
          """)
  void aDocumentMayBringTheCopyOfARowThatItNewlyPointsAt(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome(
        "customer_id=1 customer.city=Bath",
        settings,
        "trigger shop customer.city=York; " + history,
        outcome,
        conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop customer.city=Hull; read shop; docs customer_id=2 | customer_id=2 customer.city=York | ''
          shop delete; read shop; docs customer_id=2             | customer_id=2 customer.city=York | DELETE none vs customer_id=2: docs
          """)
  void aCopyThatIsOnlyOutdatedIsNoConflict(String history, String outcome, String conflicts) {
    assertOutcome(
        "customer_id=1 customer.city=Bath",
        "customer=read_only",
        "trigger shop customer.city=York; " + history,
        outcome,
        conflicts);
  }

  @Test
  void aDocumentKeepsItsCopyWhileTheTableLacksTheNewReference() {
    MergeFixture fixture =
        MergeFixture.inSync("customer_id=1 customer.city=Bath", "customer=read_only")
            .play("docs customer_id=2 customer.city=Hull; read docs; write docs");
    assertThat(RecordNotation.print(fixture.content("docs")))
        .isEqualTo("customer_id=2 customer.city=Hull");

    fixture
        .play("undo shop")
        .assertAfterSync(
            "customer_id=1 customer.city=Bath",
            "DISCARDED customer_id=1 vs customer_id=2: neither");
  }
}
