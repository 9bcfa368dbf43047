package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.mapping.TableWritePolicy;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Histories that the simulator reaches only rarely. */
final class RecordMergerTest {
  private static final Column ID = new Column("id", ColumnType.Whole.signed(32));
  private static final Table TABLE =
      new Table("t", List.of(ID), List.of("id"), List.of(), List.of());
  private static final List<ColumnBinding> KEY =
      List.of(new ColumnBinding(ID, List.of("id"), ColumnBinding.Role.WRITABLE));
  private static final TableNode LINES =
      new TableNode(
          "lines",
          TableNode.Kind.CHILDREN,
          false,
          TABLE,
          TableNode.Join.NONE,
          KEY,
          List.of(),
          List.of(),
          EmbedLayout.PLAIN,
          TableNodeRowFilter.ALL,
          TableWritePolicy.DEFAULT);
  private static final Mapping MAPPING =
      new Mapping(
          "m",
          new PerSide<>(new Place("sql", "t"), new Place("docs", "t")),
          false,
          FIRST,
          new TableNode(
              "",
              TableNode.Kind.ROOT,
              false,
              TABLE,
              TableNode.Join.NONE,
              KEY,
              List.of(),
              List.of(LINES),
              EmbedLayout.PLAIN,
              TableNodeRowFilter.ALL,
              TableWritePolicy.DEFAULT),
          null,
          DocumentIdScheme.PLAIN);
  private static final RecordContent BARE = RecordContent.of(RowPath.ROOT, Row.EMPTY);
  private static final RowPath LINE = RowPath.ROOT.child("lines", Key.of(7));

  private static RecordMergeResult absorb(
      RecordState state, Side side, RecordContent content, int second) {
    Instant at = Instant.ofEpochSecond(second);
    return RecordMerger.merge(
        MAPPING,
        state,
        new RecordReadFromOneSide(
            side, content, at, PendingChange.UNKNOWN_TIME, at, RecordReadFromOneSide.Mode.LIVE));
  }

  @Test
  void rowsThatAWriteTurnedUpDoNotHoldBackADeleteButAreLogged() {
    RecordWritePlan insert =
        new RecordWritePlan(MAPPING, absorb(RecordState.NONE, SECOND, BARE, 1).state(), FIRST);
    WriteResult result =
        insert.resultOf(
            RecordContent.ABSENT,
            BARE,
            BARE.edit().put(LINE, Row.EMPTY).done(),
            EmbeddedRowKeyChanges.NONE);
    RecordState answered =
        insert.finalizeWrite(result, Instant.ofEpochSecond(3), Instant.ofEpochSecond(3)).state();

    RecordMergeResult deleted = absorb(answered, SECOND, RecordContent.ABSENT, 2);

    assertThat(deleted.state().merged().exists()).isFalse();
    assertThat(deleted.conflicts())
        .singleElement()
        .satisfies(
            conflict -> assertThat(conflict.versions().first().content().has(LINE)).isTrue());
  }
}
