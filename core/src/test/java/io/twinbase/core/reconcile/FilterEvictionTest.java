package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.RootRowFilter;
import io.twinbase.core.mapping.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * When a row that leaves its mapping's filter loses its document. {@link MergeFixture} explains the
 * tables.
 */
final class FilterEvictionTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''       | shop a=5                           | false | true  | true
          ''       | shop a=5                           | false | false | false
          ''       | shop a=5                           | true  | true  | false
          ''       | docs b=1; read docs; shop a=5      | false | true  | false
          b=manual | docs b=1; shop b=2; sync; shop a=5 | false | true  | false
          """)
  void anEvictionWaitsUntilTheRowHasEveryEdit(
      String settings, String history, boolean keeps, boolean outside, boolean evicts) {
    MergeFixture fixture = MergeFixture.inSync("a=0 b=0", settings).play(history);
    RecordState before = fixture.state();
    fixture.play("read shop");

    RecordState after =
        FilterEviction.review(filtered(fixture.mapping(), keeps), before, fixture.state(), outside);

    assertThat(after.evicted()).isEqualTo(evicts ? Side.SECOND : null);
  }

  @Test
  void anEvictionRemovesTheDocumentAndForgetsTheRecord() {
    MergeFixture fixture = MergeFixture.inSync("a=0", "");
    fixture.setState(
        FilterEviction.review(
            filtered(fixture.mapping(), false), fixture.state(), fixture.state(), true));

    fixture.play("write docs");

    assertThat(fixture.content("docs").exists()).isFalse();
    assertThat(fixture.state()).isEqualTo(RecordState.NONE);
  }

  @Test
  void aRowThatWasNeverInsideKeepsItsDocument() {
    MergeFixture fixture = MergeFixture.inSync("a=0", "");

    RecordState after =
        FilterEviction.review(
            filtered(fixture.mapping(), false), RecordState.NONE, fixture.state(), true);

    assertThat(after.evicted()).isNull();
  }

  private static Mapping filtered(Mapping mapping, boolean keeps) {
    return new Mapping(
        mapping.name(),
        mapping.places(),
        mapping.oneWay(),
        mapping.columnSide(),
        mapping.root(),
        new RootRowFilter("a = 0", keeps, null),
        mapping.ids());
  }
}
