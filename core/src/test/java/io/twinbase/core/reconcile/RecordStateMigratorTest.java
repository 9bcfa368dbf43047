package io.twinbase.core.reconcile;

import static io.twinbase.core.reconcile.MergeFixture.assertOutcome;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A change of the mapping is never taken for edits. {@link MergeFixture} explains the tables. */
final class RecordStateMigratorTest {
  /**
   * The documents have {@code moved} under another name, or no field has moved if that is empty.
   */
  private record Renamed(String moved) implements RecordStateMigrator.MappingChanges {
    @Override
    public RecordStateMigrator.FieldMove moveOf(FieldPath field) {
      return !field.isExistence() && field.column().equals(moved)
          ? RecordStateMigrator.FieldMove.RENAMED
          : RecordStateMigrator.FieldMove.NONE;
    }

    @Override
    public boolean hasReturned(Side side, FieldPath field) {
      return false;
    }

    @Override
    public Optional<String> successorOf(FieldPath field) {
      return Optional.empty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a=read_only | ''                       | ''             | '' | docs a=3    | a=3  | ''
          ''          | docs a=3; read docs      | a=read_only    | '' | ''          | a=10 | READ_ONLY a=10 vs a=3: shop
          a=manual    | shop a=5; docs a=3; sync | a=read_only    | '' | ''          | a=5  | ''
          a=manual    | shop a=5; docs a=3; sync | a=manual b=sum | '' | take docs   | a=3  | ''
          ''          | docs a=3; read docs      | a=sum          | '' | ''          | a=3  | ''
          a=sum       | ''                       | a=sum          | a  | docs a=null | a=10 | ''
          ''          | ''                       | ''             | a  | docs a=99   | a=10 | EDIT a=10 vs a=99: shop
          """)
  void theStateFollowsTheMapping(
      String before,
      String history,
      String after,
      String renamed,
      String then,
      String outcome,
      String conflicts) {
    MergeFixture fixture = MergeFixture.inSync("a=10", before).play(history);
    fixture.configure(after);

    fixture.record(
        RecordStateMigrator.migrate(fixture.mapping(), fixture.state(), new Renamed(renamed)));

    fixture.play(then).assertAfterSync(outcome, conflicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''             | shop name=new; fill                 | a=0 name=new                  | ''
          ''             | docs name=mine; fill                | a=0 name=mine                 | ''
          ''             | docs name=mine; shop name=new; fill | a=0 name=new vs a=0 name=mine | EDIT name=new vs name=mine: open
          conflicts=docs | docs name=mine; shop name=new; fill | a=0 name=mine                 | EDIT name=new vs name=mine: docs
          """)
  void aNewlyMappedFieldIsNoEdit(
      String settings, String history, String outcome, String conflicts) {
    assertOutcome("a=0", settings, history, outcome, conflicts);
  }
}
