package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Mask;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Policy;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Selection;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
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
final class KeyReuseTest {
  private static final ColumnType INTEGER = ColumnType.Whole.signed(32);

  private record OneDelete(List<Delete> deletes) implements ChangeTimes {
    @Override
    public boolean areAllEqual() {
      return true;
    }

    @Override
    public Optional<Edit> lastEdit(Field field) {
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
    Content before =
        Content.of(RowPath.ROOT, row(aBefore, 10)).edit().put(path, row(aBefore, 10)).done();
    Instant first = Instant.ofEpochSecond(1);
    Instant later = Instant.ofEpochSecond(2);
    Entry entry =
        Absorption.absorb(
                mapping,
                Entry.NONE,
                new Sighting(FIRST, before, first, Debt.UNKNOWN, first, Sighting.Mode.LIVE))
            .entry();
    Sighting sighting =
        new Sighting(
            FIRST,
            before.edit().put(path, row(a, b)).done(),
            later,
            Debt.UNKNOWN,
            later,
            Sighting.Mode.LIVE,
            new OneDelete(List.of(new ChangeTimes.Delete(path, later, reinserted))));
    assertThat(new KeyReuse(mapping, entry, sighting).replacedRows())
        .isEqualTo(isNew ? List.of(path) : List.of());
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
      boolean unique, Sighting.Identity identity, boolean isNew) {
    Mapping mapping = mapping(false, unique);
    Entry entry = Entry.NONE;
    for (int second : List.of(1, 3)) {
      Instant at = Instant.ofEpochSecond(second);
      Content content = Content.of(RowPath.ROOT, row(10, second));
      Sighting read = new Sighting(FIRST, content, at, Debt.UNKNOWN, at, Sighting.Mode.LIVE);
      entry = Absorption.absorb(mapping, entry, read).entry();
    }
    Instant deletedAt = Instant.ofEpochSecond(2);
    Sighting late =
        new Sighting(
            FIRST,
            entry.seen(FIRST),
            deletedAt,
            deletedAt,
            Instant.ofEpochSecond(4),
            Sighting.Mode.LIVE,
            ChangeTimes.NONE,
            identity);
    assertThat(new KeyReuse(mapping, entry, late).isNewRecord()).isEqualTo(isNew);
  }

  @ParameterizedTest
  @CsvSource({"true, false", "false, true"})
  void aRedactedValueIsNoEvidenceOfTheSameRow(boolean unique, boolean reinserted) {
    Mapping mapping = mapping(true, unique, new Conversion.Masked(new Mask.Redact(), true));
    Value redacted = new Value.Text("***");
    Content before = Content.of(RowPath.ROOT, row(0, 10).with("a", redacted));
    Instant first = Instant.ofEpochSecond(1);
    Instant later = Instant.ofEpochSecond(2);
    Sighting read = new Sighting(FIRST, before, first, Debt.UNKNOWN, first, Sighting.Mode.LIVE);
    Sighting stranger =
        new Sighting(
            FIRST,
            Content.of(RowPath.ROOT, row(0, 20).with("a", redacted)),
            later,
            Debt.UNKNOWN,
            later,
            Sighting.Mode.LIVE,
            new OneDelete(List.of(new ChangeTimes.Delete(RowPath.ROOT, later, reinserted))));
    Entry entry = Absorption.absorb(mapping, Entry.NONE, read).entry();
    assertThat(new KeyReuse(mapping, entry, stranger).isNewRecord()).isTrue();
  }

  private static Row row(int a, int b) {
    return Row.EMPTY.with("a", new Value.Int(a)).with("b", new Value.Int(b));
  }

  private static Mapping mapping(boolean generated, boolean unique) {
    return mapping(generated, unique, Conversion.none());
  }

  private static Mapping mapping(boolean generated, boolean unique, Conversion ofA) {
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
    Node root = node("", Node.Kind.ROOT, table, ofA, node("lines", Node.Kind.CHILDREN, table, ofA));
    return new Mapping(
        "m",
        new Sides<>(new Place("sql", "t"), new Place("docs", "t")),
        false,
        FIRST,
        root,
        null,
        Ids.PLAIN);
  }

  private static Node node(
      String name, Node.Kind kind, Table table, Conversion ofA, Node... embeds) {
    List<Binding> bindings =
        table.columns().stream()
            .map(
                column ->
                    new Binding(
                        column.name(),
                        column,
                        List.of(column.name()),
                        Binding.Role.WRITABLE,
                        Rule.LATEST,
                        column.name().equals("a") ? ofA : Conversion.none(),
                        null))
            .toList();
    return new Node(
        name,
        kind,
        false,
        table,
        Node.Join.NONE,
        bindings.subList(0, 1),
        bindings.subList(1, 3),
        List.of(embeds),
        Form.PLAIN,
        Selection.ALL,
        Policy.DEFAULT);
  }
}
