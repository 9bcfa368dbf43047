package io.twinbase.config;

import static io.twinbase.config.MappingFixture.json;
import static io.twinbase.config.MappingFixture.text;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.ArrayElementIdAssigner;
import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.DocumentPatcher;
import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordMergeResult;
import io.twinbase.core.reconcile.RecordMerger;
import io.twinbase.core.reconcile.RecordReadFromOneSide;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One record of a bound mapping, as rows and as a document. Each edit passes through the real
 * reader, merger, write plan and patcher, with two fields of this class in place of the stores. A
 * value that would park the record throws {@code ValueMismatchException} instead.
 */
public final class SyncedRecordFixture {
  private static final DocumentToRecordConverter READER =
      new DocumentToRecordConverter(DocumentValueCodec.PLAIN);
  private static final ArrayElementIdAssigner NO_IDS =
      new ArrayElementIdAssigner(null, Value.Null.NULL, Map.of());

  private final Mapping mapping;
  private final List<Conflict> conflicts = new ArrayList<>();
  private RecordContent rows = RecordContent.ABSENT;
  private Value.@Nullable Struct document;
  private RecordState state = RecordState.NONE;
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");

  /** Begins with a record that neither side has. */
  public SyncedRecordFixture(Mapping mapping) {
    this.mapping = mapping;
  }

  /** Inserts or replaces the root row, which is given as JSON by column, and syncs. */
  SyncedRecordFixture saveRow(String columns) {
    Row stored = new Row(((Value.Struct) json(columns)).fields());
    Map<String, Value> values = new LinkedHashMap<>();
    for (ColumnBinding binding : mapping.root().fields()) {
      String column = binding.column().name();
      if (stored.has(column)) {
        Value value = binding.column().type().fitOrKeep(stored.get(column));
        values.put(binding.name(), binding.conversion().fromColumn(value));
      }
    }
    rows = rows.edit().put(RowPath.ROOT, new Row(values)).done();
    return sync();
  }

  /** Gives the tables the rows that a document stands for, including read-only ones, and syncs. */
  public SyncedRecordFixture saveRowsOf(String shown) {
    rows = READER.read(mapping.root(), (Value.Struct) json(shown));
    return sync();
  }

  SyncedRecordFixture deleteRows() {
    rows = RecordContent.ABSENT;
    return sync();
  }

  SyncedRecordFixture saveDocument(String saved) {
    document = (Value.Struct) json(saved);
    return sync();
  }

  SyncedRecordFixture editDocument(String before, String after) {
    assertThat(document()).containsOnlyOnce(before);
    return saveDocument(document().replace(before, after));
  }

  SyncedRecordFixture deleteDocument() {
    document = null;
    return sync();
  }

  /** The document without its id, or "none". */
  public String document() {
    return document == null ? "none" : text(document);
  }

  /** The root row's value in a column, as JSON. */
  String column(String name) {
    return text(rows.row(RowPath.ROOT).get(name));
  }

  /** Each row as its table, its key within its parent and its values: {@code step[7]{'n':1}}. */
  String rows() {
    return rows.rows().entrySet().stream()
        .map(row -> describe(row.getKey(), row.getValue()))
        .collect(joining(" "));
  }

  private String describe(RowPath path, Row row) {
    String key = path.isRoot() ? "" : path.last().key().toString();
    return mapping.node(path).table().name()
        + (key.isEmpty() ? "" : "[" + key + "]")
        + (row.isEmpty() ? "" : text(new Value.Struct(row.values())));
  }

  /** Each logged conflict as its kind, its field, and the value that the document had. */
  List<String> conflicts() {
    return conflicts.stream().map(this::describe).toList();
  }

  private String describe(Conflict conflict) {
    RecordContent held = conflict.versions().get(mapping.columnSide().other()).content();
    FieldPath field = conflict.field();
    return conflict.kind() + " " + mapping.label(field) + "=" + text(held.get(field));
  }

  private SyncedRecordFixture sync() {
    now = now.plusSeconds(1);
    for (Side side : Side.values()) {
      RecordReadFromOneSide observation =
          new RecordReadFromOneSide(
              side,
              read(side),
              now,
              PendingChange.UNKNOWN_TIME,
              now,
              RecordReadFromOneSide.Mode.LIVE);
      accept(RecordMerger.merge(mapping, state, observation));
    }
    applyPending(mapping.columnSide());
    applyPending(mapping.columnSide().other());
    assertThat(state.hasAnyPending()).as("changes are pending after a sync").isFalse();
    return this;
  }

  private RecordContent read(Side side) {
    if (side == mapping.columnSide()) {
      return rows;
    }
    return document == null ? RecordContent.ABSENT : READER.read(mapping.root(), document);
  }

  private void applyPending(Side side) {
    if (!state.hasPending(side)) {
      return;
    }
    RecordWritePlan plan = new RecordWritePlan(mapping, state, side);
    RecordContent current = read(side);
    assertThat(plan.preconditionHolds(current)).isTrue();
    RecordContent target = plan.applyTo(current);
    if (side == mapping.columnSide()) {
      rows = fitted(target);
    } else if (target.exists()) {
      document =
          new DocumentPatcher(READER, NO_IDS, plan.keptOf(current), target)
              .patch(mapping, document == null ? Value.Struct.EMPTY : document);
    } else {
      document = null;
    }
    RecordContent written = read(side);
    accept(
        plan.finalizeWrite(
            plan.resultOf(current, written, written, EmbeddedRowKeyChanges.NONE), now, now));
  }

  private RecordContent fitted(RecordContent target) {
    RecordContent.Editor fitted = target.edit();
    target.forEach(
        (path, row) ->
            mapping.node(path).fields().stream()
                .filter(binding -> row.has(binding.name()))
                .forEach(
                    binding ->
                        fitted.set(
                            new FieldPath(path, binding.name()),
                            binding.fit(row.get(binding.name())))));
    return fitted.done();
  }

  private void accept(RecordMergeResult result) {
    state = result.state();
    conflicts.addAll(result.conflicts());
  }
}
