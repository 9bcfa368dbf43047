package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static io.twinbase.core.value.Value.Null.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Policy;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Selection;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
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
  private static final Field STOCK = new Field(RowPath.ROOT, "stock");

  private final List<Conflict> logged = new ArrayList<>();
  private Mapping mapping;
  private Entry entry = Entry.NONE;
  private Sighting.Mode mode = Sighting.Mode.LIVE;
  private int clock;

  private void start(Rule rule, List<List<String>> together) {
    Conversion units = new Conversion.Listed(Map.of(new Value.Int(99), new Value.Text("kg")), null);
    List<Binding> bindings =
        COLUMNS.stream()
            .map(
                column ->
                    new Binding(
                        column.name(),
                        column,
                        List.of(column.name()),
                        Binding.Role.WRITABLE,
                        rule,
                        column.name().equals("unit") ? units : Conversion.none(),
                        null))
            .toList();
    Node root =
        new Node(
            "",
            Node.Kind.ROOT,
            false,
            TABLE,
            Node.Join.NONE,
            bindings.subList(0, 1),
            bindings.subList(1, bindings.size()),
            List.of(),
            Form.PLAIN,
            Selection.ALL,
            new Policy(Set.of(Operation.values()), rule, together, "updated", null));
    Sides<Place> places = new Sides<>(new Place("sql", "products"), new Place("docs", "products"));
    mapping = new Mapping("products", places, false, FIRST, root, null, Ids.PLAIN);
    Content product = Content.of(RowPath.ROOT, Row.EMPTY.with("stock", new Value.Int(100)));
    see(FIRST, product);
    see(SECOND, product);
  }

  private void see(Side side, Content content) {
    Instant at = Instant.ofEpochSecond(++clock);
    Outcome outcome =
        Absorption.absorb(mapping, entry, new Sighting(side, content, at, Debt.UNKNOWN, at, mode));
    entry = outcome.entry();
    logged.addAll(outcome.conflicts());
  }

  private void edit(Side side, String column, Value value) {
    see(side, entry.seen(side).edit().set(new Field(RowPath.ROOT, column), value).done());
  }

  private void editBoth(String column, Value value) {
    edit(FIRST, column, value);
    edit(SECOND, column, value);
  }

  @ParameterizedTest
  @EnumSource(names = {"LATEST", "FIRST_WINS", "SECOND_WINS"})
  void equalEditsAreLogged(Rule rule) {
    start(rule, List.of());
    editBoth("stock", new Value.Int(99));

    assertThat(logged).singleElement().matches(Conflict::isOnEqualNumbers);
    assertThat(logged.get(0).winner()).isEqualTo(rule == Rule.FIRST_WINS ? FIRST : SECOND);
    assertThat(entry.merged().get(STOCK)).isEqualTo(new Value.Int(99));
  }

  @Test
  void unequalEditsAreMarkedAsOnANumberUnlessOneIsNull() {
    start(Rule.LATEST, List.of());
    edit(FIRST, "stock", new Value.Int(99));
    edit(SECOND, "stock", new Value.Int(97));
    edit(FIRST, "stock", NULL);

    assertThat(logged).map(Conflict::onNumber).containsExactly(true, false);
    assertThat(logged).noneMatch(Conflict::isOnEqualNumbers);
  }

  @Test
  void underManualEqualEditsStayOpenUntilBothSidesAreCorrected() {
    start(Rule.MANUAL, List.of());
    editBoth("stock", new Value.Int(99));
    editBoth("name", new Value.Text("Tea"));
    assertThat(entry.clashes()).containsOnlyKeys(STOCK);
    assertThat(entry.clash(mapping, STOCK).isOnEqualNumbers()).isTrue();

    edit(FIRST, "stock", new Value.Int(98));
    assertThat(entry.clashes()).containsOnlyKeys(STOCK);
    edit(SECOND, "stock", new Value.Int(98));
    assertThat(entry.clashes()).isEmpty();
  }

  @Test
  void aNumberInAGroupCountsOnlyIfBothSidesEditedIt() {
    start(Rule.LATEST, List.of(List.of("name", "stock")));
    editBoth("name", new Value.Text("Tea"));
    assertThat(logged).isEmpty();

    entry = new Write(mapping, entry, FIRST).settle(Landing.AS_PLANNED, Debt.UNKNOWN).entry();
    editBoth("stock", new Value.Int(99));
    assertThat(logged).singleElement().matches(Conflict::isOnEqualNumbers);
  }

  @ParameterizedTest
  @ValueSource(strings = {"maker_id", "barcode", "updated", "unit", "name"})
  void equalEditsToWhatIsNoAmountAreNoConflict(String column) {
    start(Rule.MANUAL, List.of());
    editBoth(column, column.equals("name") ? new Value.Text("99") : new Value.Int(99));

    assertThat(logged).isEmpty();
    assertThat(entry.clashes()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"SUM", "MAX", "MIN"})
  void aRuleForNumbersLosesNothing(Rule rule) {
    start(rule, List.of());
    editBoth("stock", new Value.Int(99));

    assertThat(logged).isEmpty();
    assertThat(entry.merged().get(STOCK)).isEqualTo(new Value.Int(rule == Rule.SUM ? 98 : 99));
  }

  @Test
  void aNewlyMappedNumberThatBothSidesHoldIsNoConflict() {
    start(Rule.MANUAL, List.of());
    entry = Entry.NONE;
    Stream.of(Side.values()).forEach(side -> see(side, Content.of(RowPath.ROOT, Row.EMPTY)));
    mode = Sighting.Mode.FILLING;
    editBoth("stock", new Value.Int(100));

    assertThat(logged).isEmpty();
    assertThat(entry.clashes()).isEmpty();
  }
}
