package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static io.twinbase.core.value.Value.Null.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ColumnToFieldConversion;
import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.mapping.TableWritePolicy;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both sides edit one field of a product before either has the other's edit. */
final class NumberConflictTest {
  private static final ColumnType WHOLE = ColumnType.Whole.signed(32);
  private static final List<Column> COLUMNS =
      Stream.of("id", "stock", "maker_id", "barcode", "updated", "unit", "name")
          .map(name -> new Column(name, name.equals("name") ? new ColumnType.Characters(9) : WHOLE))
          .toList();
  private static final Table TABLE =
      new Table(
          "products",
          COLUMNS,
          List.of("id"),
          List.of(List.of("barcode")),
          List.of(
              new ForeignKey(
                  "products",
                  List.of("maker_id"),
                  "makers",
                  List.of("id"),
                  ForeignKey.Action.REFUSE,
                  ForeignKey.Action.REFUSE)));
  private static final FieldPath STOCK = new FieldPath(RowPath.ROOT, "stock");

  private final List<Conflict> logged = new ArrayList<>();
  private Mapping mapping;
  private RecordState state = RecordState.NONE;
  private RecordReadFromOneSide.Mode mode = RecordReadFromOneSide.Mode.LIVE;
  private int clock;

  private void start(ConflictRule rule, List<List<String>> together) {
    ColumnToFieldConversion units =
        new ColumnToFieldConversion.Listed(Map.of(new Value.Int(99), new Value.Text("kg")), null);
    List<ColumnBinding> columnBindings =
        COLUMNS.stream()
            .map(
                column ->
                    new ColumnBinding(
                        column.name(),
                        column,
                        List.of(column.name()),
                        ColumnBinding.Role.WRITABLE,
                        rule,
                        column.name().equals("unit") ? units : ColumnToFieldConversion.none(),
                        null))
            .toList();
    TableNode root =
        new TableNode(
            "",
            TableNode.Kind.ROOT,
            false,
            TABLE,
            TableNode.Join.NONE,
            columnBindings.subList(0, 1),
            columnBindings.subList(1, columnBindings.size()),
            List.of(),
            EmbedLayout.PLAIN,
            TableNodeRowFilter.ALL,
            new TableWritePolicy(Set.of(RowOperation.values()), rule, together, "updated", null));
    PerSide<Place> places =
        new PerSide<>(new Place("sql", "products"), new Place("docs", "products"));
    mapping = new Mapping("products", places, false, FIRST, root, null, DocumentIdScheme.PLAIN);
    RecordContent product =
        RecordContent.of(RowPath.ROOT, Row.EMPTY.with("stock", new Value.Int(100)));
    see(FIRST, product);
    see(SECOND, product);
  }

  private void see(Side side, RecordContent content) {
    Instant at = Instant.ofEpochSecond(++clock);
    RecordMergeResult outcome =
        RecordMerger.merge(
            mapping,
            state,
            new RecordReadFromOneSide(side, content, at, PendingChange.UNKNOWN_TIME, at, mode));
    state = outcome.state();
    logged.addAll(outcome.conflicts());
  }

  private void edit(Side side, String column, Value value) {
    see(side, state.lastRead(side).edit().set(new FieldPath(RowPath.ROOT, column), value).done());
  }

  private void editBoth(String column, Value value) {
    edit(FIRST, column, value);
    edit(SECOND, column, value);
  }

  @ParameterizedTest
  @EnumSource(names = {"LATEST", "FIRST_WINS", "SECOND_WINS"})
  void equalEditsAreLogged(ConflictRule rule) {
    start(rule, List.of());
    editBoth("stock", new Value.Int(99));

    assertThat(logged).singleElement().matches(Conflict::isOnEqualNumbers);
    assertThat(logged.get(0).winner()).isEqualTo(rule == ConflictRule.FIRST_WINS ? FIRST : SECOND);
    assertThat(state.merged().get(STOCK)).isEqualTo(new Value.Int(99));
  }

  @Test
  void unequalEditsAreMarkedAsOnANumberUnlessOneIsNull() {
    start(ConflictRule.LATEST, List.of());
    edit(FIRST, "stock", new Value.Int(99));
    edit(SECOND, "stock", new Value.Int(97));
    edit(FIRST, "stock", NULL);

    assertThat(logged).map(Conflict::onNumber).containsExactly(true, false);
    assertThat(logged).noneMatch(Conflict::isOnEqualNumbers);
  }

  @Test
  void underManualEqualEditsStayOpenUntilBothSidesAreCorrected() {
    start(ConflictRule.MANUAL, List.of());
    editBoth("stock", new Value.Int(99));
    editBoth("name", new Value.Text("Tea"));
    assertThat(state.openConflicts()).containsOnlyKeys(STOCK);
    assertThat(state.openConflict(mapping, STOCK).isOnEqualNumbers()).isTrue();

    edit(FIRST, "stock", new Value.Int(98));
    assertThat(state.openConflicts()).containsOnlyKeys(STOCK);
    edit(SECOND, "stock", new Value.Int(98));
    assertThat(state.openConflicts()).isEmpty();
  }

  @Test
  void aNumberInAGroupCountsOnlyIfBothSidesEditedIt() {
    start(ConflictRule.LATEST, List.of(List.of("name", "stock")));
    editBoth("name", new Value.Text("Tea"));
    assertThat(logged).isEmpty();

    state =
        new RecordWritePlan(mapping, state, FIRST)
            .finalizeWrite(
                WriteResult.AS_PLANNED, PendingChange.UNKNOWN_TIME, PendingChange.UNKNOWN_TIME)
            .state();
    editBoth("stock", new Value.Int(99));
    assertThat(logged).singleElement().matches(Conflict::isOnEqualNumbers);
  }

  @ParameterizedTest
  @ValueSource(strings = {"maker_id", "barcode", "updated", "unit", "name"})
  void equalEditsToWhatIsNoAmountAreNoConflict(String column) {
    start(ConflictRule.MANUAL, List.of());
    editBoth(column, column.equals("name") ? new Value.Text("99") : new Value.Int(99));

    assertThat(logged).isEmpty();
    assertThat(state.openConflicts()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"SUM", "MAX", "MIN"})
  void aRuleForNumbersLosesNothing(ConflictRule rule) {
    start(rule, List.of());
    editBoth("stock", new Value.Int(99));

    assertThat(logged).isEmpty();
    assertThat(state.merged().get(STOCK))
        .isEqualTo(new Value.Int(rule == ConflictRule.SUM ? 98 : 99));
  }

  @Test
  void aNewlyMappedNumberThatBothSidesHoldIsNoConflict() {
    start(ConflictRule.MANUAL, List.of());
    state = RecordState.NONE;
    Stream.of(Side.values()).forEach(side -> see(side, RecordContent.of(RowPath.ROOT, Row.EMPTY)));
    mode = RecordReadFromOneSide.Mode.FILLING;
    editBoth("stock", new Value.Int(100));

    assertThat(logged).isEmpty();
    assertThat(state.openConflicts()).isEmpty();
  }
}
