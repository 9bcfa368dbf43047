package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is written to the table, and when. {@link MergeFixture} explains the tables. */
final class RecordWritePlanTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''        | a=3            | ''                            | a=3 b=0 lines[1].qty=1
          ''        | a=3            | shop a=5                      | refused
          ''        | a=3            | shop delete                   | refused
          ''        | a=3            | shop lines[1].qty=5           | a=3 b=0 lines[1].qty=5
          ''        | a=3            | shop b=5                      | refused
          ''        | a=3            | shop b=5; read shop; shop b=6 | a=3 b=6 lines[1].qty=1
          a=sum     | a=3            | shop a=5                      | a=8 b=0 lines[1].qty=1
          b=sum     | a=3            | shop b=5                      | a=3 b=5 lines[1].qty=1
          from=docs | a=3            | shop b=5                      | a=3 b=5 lines[1].qty=1
          ''        | lines[1].qty=3 | shop -lines[1]                | refused
          ''        | lines[2].qty=2 | shop lines[2].qty=5           | refused
          ''        | -lines[1]      | shop lines[2].qty=2           | a=0 b=0 lines[2].qty=2
          ''        | -lines[1]      | shop lines[1].qty=5           | refused
          ''        | delete         | ''                            | none
          ''        | delete         | shop lines[1].qty=5           | refused
          ''        | a=3            | shop b=5; read shop; shop a=5 | refused
          from=docs | a=3            | shop a=5                      | refused
          """)
  void aWriteNeverOverwritesAnUnreadEdit(
      String settings, String edits, String meanwhile, String written) {
    MergeFixture fixture =
        MergeFixture.inSync("a=0 b=0 lines[1].qty=1", settings)
            .play("docs " + edits + "; read docs; " + meanwhile);
    RecordWritePlan plan = fixture.writePlan("shop");
    RecordContent current = fixture.content("shop");

    assertThat(
            plan.preconditionHolds(current)
                ? RecordNotation.print(plan.applyTo(current))
                : "refused")
        .isEqualTo(written);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          docs a=3                                     | UPSERT
          docs lines[2].qty=2                          | UPSERT
          docs -lines[1] a=3                           | PRUNE
          docs delete                                  | DELETE
          docs delete; docs a=3                        | DELETE
          docs delete; docs a=3; read docs; write shop | UPSERT
          """)
  void removalsAreWrittenLast(String history, RecordWritePlan.Phase phase) {
    MergeFixture fixture =
        MergeFixture.inSync("a=0 lines[1].qty=1", "").play(history + "; read docs");

    assertThat(fixture.writePlan("shop").phase()).isEqualTo(phase);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop a=3                            | a=10 code=x lines[1].qty=7
          shop delete; shop a=3 code=x        | a=10 code=x lines[1].qty=7
          shop delete; shop a=3 code=y        | none
          shop -lines[1]; shop lines[1].qty=8 | a=10 code=x
          """)
  void aNewRowUnderAnOldKeyKeepsNothingOfTheDocument(String history, String kept) {
    MergeFixture fixture =
        MergeFixture.inSync("a=10 code=x lines[1].qty=7", "").play(history + "; read shop");

    assertThat(RecordNotation.print(fixture.writePlan("docs").keptOf(fixture.content("docs"))))
        .isEqualTo(kept);
    assertThat(fixture.writePlan("docs").replaces()).isEqualTo(kept.equals("none"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a=0 name=old           | name=fresh         | name
          a=0 name=old           | name=old           | ''
          a=0                    | name=fresh         | ''
          a=0 customer.city=Hull | ''                 | customer
          a=0 customer.city=Hull | customer.city=null | customer.city
          a=0 customer.city=Hull | customer.city=York | ''
          """)
  void anInitialCopyPutsNoDefaultOrBlankInThePlaceOfAReadOnlyValue(
      String document, String addedByTheTables, String lost) {
    MergeFixture fixture =
        MergeFixture.inSync("none", "name=read_only customer=read_only")
            .play("docs " + document + "; shop a=0 " + addedByTheTables);
    RecordReadFromOneSide read =
        new RecordReadFromOneSide(
            Side.SECOND,
            fixture.content("docs"),
            Instant.EPOCH,
            Instant.EPOCH,
            Instant.EPOCH,
            RecordReadFromOneSide.Mode.COPYING);
    fixture.record(RecordMerger.merge(fixture.mapping(), fixture.state(), read));

    assertThat(
            fixture
                .writePlan("shop")
                .fieldLostByCopy(fixture.content("shop"), EmbeddedRowKeyChanges.NONE)
                .map(FieldPath::toString)
                .orElse(""))
        .isEqualTo(lost);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop delete                         | false
          docs a=3; shop delete               | true
          docs lines[1].qty=3; shop -lines[1] | true
          docs a=3; shop a=5                  | false
          """)
  void aDocumentIsSavedWithItsUnmappedFieldsIfItsEditLosesToADelete(String history, boolean saved) {
    MergeFixture fixture =
        MergeFixture.inSync("a=0 lines[1].qty=1", "").play(history + "; read shop; read docs");

    assertThat(fixture.writePlan("docs").logsUnmapped()).isEqualTo(saved);
  }
}
