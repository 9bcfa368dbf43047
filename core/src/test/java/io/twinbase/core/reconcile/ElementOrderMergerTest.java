package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sides reorder an array, or add to it. {@link MergeFixture} explains the tables. */
final class ElementOrderMergerTest {
  private static final FieldPath ORDER = RecordNotation.field("lines[]");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                    | docs lines[]=3,1,2                                       | 3,1,2     | 3,1,2     | ''
          ''                    | shop lines[]=3,1,2                                       | 3,1,2     | 3,1,2     | ''
          ''                    | docs lines[]=3,1,2; shop lines[1].qty=9                  | 3,1,2     | 3,1,2     | ''
          ''                    | docs lines[]=3,2,1; shop -lines[2]                       | 3,1       | 3,1       | ''
          ''                    | docs lines[]=2,1,3; shop lines[4].qty=4                  | 2,1,3,4   | 2,1,3,4   | ''
          ''                    | docs lines[4].qty=4 lines[]=4,1,2,3; shop lines[5].qty=5 | 4,1,2,3,5 | 4,1,2,3,5 | ''
          ''                    | docs lines[4].qty=4; read docs; shop lines[5].qty=5      | 1,2,3,4,5 | 1,2,3,4,5 | ''
          ''                    | shop lines[]=3,1,2; docs lines[]=3,1,2                   | 3,1,2     | 3,1,2     | ''
          conflicts=manual      | shop lines[]=3,1,2; docs lines[]=3,1,2                   | 3,1,2     | 3,1,2     | ''
          ''                    | shop lines[]=2,1,3; docs lines[]=3,1,2                   | 3,1,2     | 3,1,2     | EDIT lines[]=2,1,3 vs lines[]=3,1,2: docs
          conflicts=shop        | shop lines[]=2,1,3; docs lines[]=3,1,2                   | 2,1,3     | 2,1,3     | EDIT lines[]=2,1,3 vs lines[]=3,1,2: shop
          conflicts=manual      | shop lines[]=2,1,3; docs lines[]=3,1,2                   | 2,1,3     | 3,1,2     | EDIT lines[]=2,1,3 vs lines[]=3,1,2: open
          lines.order=read_only | docs lines[]=3,1,2                                       | 1,2,3     | 1,2,3     | READ_ONLY lines[]=1,2,3 vs lines[]=3,1,2: shop
          lines.order=read_only | shop lines[]=3,1,2                                       | 3,1,2     | 3,1,2     | ''
          """)
  void onlyTwoReorderingsConflict(
      String settings, String history, String inShop, String inDocs, String conflicts) {
    for (Side readFirst : Side.values()) {
      MergeFixture fixture =
          MergeFixture.inSync(
                  "lines[1].qty=1 lines[2].qty=2 lines[3].qty=3",
                  "lines.order=writable " + settings,
                  readFirst)
              .play(history + "; sync");

      assertThat(fixture.content("shop").get(ORDER)).isEqualTo(RecordNotation.value(ORDER, inShop));
      assertThat(fixture.content("docs").get(ORDER)).isEqualTo(RecordNotation.value(ORDER, inDocs));
      assertThat(fixture.content("shop").differences(fixture.content("docs"))).isSubsetOf(ORDER);
      assertThat(fixture.conflicts()).isEqualTo(conflicts);
    }
  }
}
