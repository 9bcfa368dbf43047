package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ColumnToFieldConversion;
import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Mask;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.mapping.TableWritePolicy;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which deletes and inserts of one key make a new row. Each row starts with b = 10. */
final class KeyReuseDetectorTest {
  private static final ColumnType INTEGER = ColumnType.Whole.signed(32);

  private record OneDelete(List<Delete> deletes) implements FeedReportedEditTimes {
    @Override
    public boolean areAllEqual() {
      return true;
    }

    @Override
    public Optional<Edit> lastEdit(FieldPath field) {
      return Optional.empty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    // embedded, generated key, a is unique, one transaction, a before, a, b, new
    "false, true,  false, false, 10, 10, 10, false",
    "false, true,  false, false, 10, 10, 20, true",
    "false, true,  true,  false, 10, 10, 20, false",
    "false, true,  true,  false, 10, 20, 10, true",
    "false, false, false, true,  10, 10, 20, false",
    "false, true,  false, true,  10, 20, 20, true",
    "false, true,  false, true,   1,  1, 20, true",
    "true,  false, false, false, 10, 10, 10, false",
    "true,  true,  false, false, 10, 10, 20, true",
    "true,  true,  false, true,  10, 10, 20, false",
    "true,  false, false, true,  10, 10, 20, true"
  })
  void aRowIsNewUnlessItWasWrittenAgain(
      boolean embedded,
      boolean generated,
      boolean unique,
      boolean reinserted,
      int aBefore,
      int a,
      int b,
      boolean isNew) {
    Mapping mapping = mapping(generated, unique);
    RowPath path = embedded ? RowPath.ROOT.child("lines", Key.of(7)) : RowPath.ROOT;
    RecordContent before =
        RecordContent.of(RowPath.ROOT, row(aBefore, 10)).edit().put(path, row(aBefore, 10)).done();
    Instant first = Instant.ofEpochSecond(1);
    Instant later = Instant.ofEpochSecond(2);
    RecordState state =
        RecordMerger.merge(
                mapping,
                RecordState.NONE,
                new RecordReadFromOneSide(
                    FIRST,
                    before,
                    first,
                    PendingChange.UNKNOWN_TIME,
                    first,
                    RecordReadFromOneSide.Mode.LIVE))
            .state();
    RecordReadFromOneSide observation =
        new RecordReadFromOneSide(
            FIRST,
            before.edit().put(path, row(a, b)).done(),
            later,
            PendingChange.UNKNOWN_TIME,
            later,
            RecordReadFromOneSide.Mode.LIVE,
            new OneDelete(List.of(new FeedReportedEditTimes.Delete(path, later, reinserted))));
    assertThat(new KeyReuseDetector(mapping, state, observation).replacedRows())
        .isEqualTo(isNew ? List.of(path) : List.of());
  }

  /**
   * The row joins the record at second 5, by a read or by a write that is finalized at second 8.
   */
  @ParameterizedTest
  @CsvSource({
    // written by Twinbase, deleted at, new
    "false, 4, false",
    "false, 6, true",
    "true,  4, false",
    "true,  6, true"
  })
  void aDeleteFromBeforeARowJoinedItsRecordDoesNotMakeItNew(
      boolean written, int deletedAt, boolean isNew) {
    Mapping mapping = mapping(true, false);
    RowPath line = RowPath.ROOT.child("lines", Key.of(7));
    RecordContent empty = RecordContent.of(RowPath.ROOT, row(10, 10));
    RecordContent filled = empty.edit().put(line, row(10, 10)).done();
    RecordState state =
        write(mapping, merge(mapping, RecordState.NONE, FIRST, empty, 1), FIRST.other(), 2, 2);
    state =
        written
            ? write(mapping, merge(mapping, state, FIRST.other(), filled, 3), FIRST, 5, 8)
            : merge(mapping, state, FIRST, filled, 5);
    Instant now = Instant.ofEpochSecond(9);
    RecordReadFromOneSide observation =
        new RecordReadFromOneSide(
            FIRST,
            filled.edit().put(line, row(20, 20)).done(),
            now,
            PendingChange.UNKNOWN_TIME,
            now,
            RecordReadFromOneSide.Mode.LIVE,
            new OneDelete(
                List.of(
                    new FeedReportedEditTimes.Delete(
                        line, Instant.ofEpochSecond(deletedAt), false))));

    assertThat(new KeyReuseDetector(mapping, state, observation).replacedRows())
        .isEqualTo(isNew ? List.of(line) : List.of());
  }

  private static RecordState merge(
      Mapping mapping, RecordState state, Side side, RecordContent content, int second) {
    Instant at = Instant.ofEpochSecond(second);
    return RecordMerger.merge(
            mapping,
            state,
            new RecordReadFromOneSide(
                side, content, at, PendingChange.UNKNOWN_TIME, at, RecordReadFromOneSide.Mode.LIVE))
        .state();
  }

  private static RecordState write(
      Mapping mapping, RecordState state, Side side, int began, int finalized) {
    return new RecordWritePlan(mapping, state, side)
        .finalizeWrite(
            WriteResult.AS_PLANNED, Instant.ofEpochSecond(began), Instant.ofEpochSecond(finalized))
        .state();
  }

  @ParameterizedTest
  @CsvSource({
    // a is unique, what the key shows, new
    "false, BY_VALUES, true",
    "true,  BY_VALUES, false",
    "false, SAME,      false",
    "true,  NEW,       true"
  })
  void aDeleteThatIsReportedLateSparesARecordThatWasRecognised(
      boolean unique, RecordReadFromOneSide.Identity identity, boolean isNew) {
    Mapping mapping = mapping(false, unique);
    RecordState state = RecordState.NONE;
    for (int second : List.of(1, 3)) {
      Instant at = Instant.ofEpochSecond(second);
      RecordContent content = RecordContent.of(RowPath.ROOT, row(10, second));
      RecordReadFromOneSide read =
          new RecordReadFromOneSide(
              FIRST, content, at, PendingChange.UNKNOWN_TIME, at, RecordReadFromOneSide.Mode.LIVE);
      state = RecordMerger.merge(mapping, state, read).state();
    }
    Instant deletedAt = Instant.ofEpochSecond(2);
    RecordReadFromOneSide late =
        new RecordReadFromOneSide(
            FIRST,
            state.lastRead(FIRST),
            deletedAt,
            deletedAt,
            Instant.ofEpochSecond(4),
            RecordReadFromOneSide.Mode.LIVE,
            FeedReportedEditTimes.NONE,
            identity);
    assertThat(new KeyReuseDetector(mapping, state, late).isNewRecord()).isEqualTo(isNew);
  }

  @ParameterizedTest
  @CsvSource({"true, false", "false, true"})
  void aRedactedValueIsNoEvidenceOfTheSameRow(boolean unique, boolean reinserted) {
    Mapping mapping =
        mapping(true, unique, new ColumnToFieldConversion.Masked(new Mask.Redact(), true));
    Value redacted = new Value.Text("***");
    RecordContent before = RecordContent.of(RowPath.ROOT, row(0, 10).with("a", redacted));
    Instant first = Instant.ofEpochSecond(1);
    Instant later = Instant.ofEpochSecond(2);
    RecordReadFromOneSide read =
        new RecordReadFromOneSide(
            FIRST,
            before,
            first,
            PendingChange.UNKNOWN_TIME,
            first,
            RecordReadFromOneSide.Mode.LIVE);
    RecordReadFromOneSide stranger =
        new RecordReadFromOneSide(
            FIRST,
            RecordContent.of(RowPath.ROOT, row(0, 20).with("a", redacted)),
            later,
            PendingChange.UNKNOWN_TIME,
            later,
            RecordReadFromOneSide.Mode.LIVE,
            new OneDelete(
                List.of(new FeedReportedEditTimes.Delete(RowPath.ROOT, later, reinserted))));
    RecordState state = RecordMerger.merge(mapping, RecordState.NONE, read).state();
    assertThat(new KeyReuseDetector(mapping, state, stranger).isNewRecord()).isTrue();
  }

  private static Row row(int a, int b) {
    return Row.EMPTY.with("a", new Value.Int(a)).with("b", new Value.Int(b));
  }

  private static Mapping mapping(boolean generated, boolean unique) {
    return mapping(generated, unique, ColumnToFieldConversion.none());
  }

  private static Mapping mapping(boolean generated, boolean unique, ColumnToFieldConversion ofA) {
    Table table =
        new Table(
            "t",
            List.of(
                new Column("id", INTEGER, "", false, false, generated),
                new Column("a", INTEGER),
                new Column("b", INTEGER)),
            List.of("id"),
            unique ? List.of(List.of("a")) : List.of(),
            List.of());
    TableNode root =
        node(
            "",
            TableNode.Kind.ROOT,
            table,
            ofA,
            node("lines", TableNode.Kind.CHILDREN, table, ofA));
    return new Mapping(
        "m",
        new PerSide<>(new Place("sql", "t"), new Place("docs", "t")),
        false,
        FIRST,
        root,
        null,
        DocumentIdScheme.PLAIN);
  }

  private static TableNode node(
      String name,
      TableNode.Kind kind,
      Table table,
      ColumnToFieldConversion ofA,
      TableNode... embeds) {
    List<ColumnBinding> columnBindings =
        table.columns().stream()
            .map(
                column ->
                    new ColumnBinding(
                        column.name(),
                        column,
                        List.of(column.name()),
                        ColumnBinding.Role.WRITABLE,
                        ConflictRule.LATEST,
                        column.name().equals("a") ? ofA : ColumnToFieldConversion.none(),
                        null))
            .toList();
    return new TableNode(
        name,
        kind,
        false,
        table,
        TableNode.Join.NONE,
        columnBindings.subList(0, 1),
        columnBindings.subList(1, 3),
        List.of(embeds),
        EmbedLayout.PLAIN,
        TableNodeRowFilter.ALL,
        TableWritePolicy.DEFAULT);
  }
}
