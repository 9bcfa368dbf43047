package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.identity.IdColumnAliasUpdater;
import io.twinbase.records.table.RowEdits.Edit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The short path of {@link RowEditPlanner}, for a new record whose rows hold nothing but their keys
 * and their fields. Which column takes which value is worked out once for each set of fields, and
 * not once for each row.
 */
final class UncontestedInsertPlanner {
  private final TableRecordMapper mapper;
  private final boolean appliesToMapping;
  private final Map<Shape, Layout> layouts = new HashMap<>();

  /** A node, and the fields that a row of it has in a record's content. */
  private record Shape(TableNode node, RowColumnNames fields) {}

  /** The columns of a new row: first its fields, then its join columns and its key. */
  private record Layout(List<ColumnBinding> fields, RowColumnNames columns) {}

  UncontestedInsertPlanner(TableRecordMapper mapper) {
    this.mapper = mapper;
    appliesToMapping =
        IdColumnAliasUpdater.of(mapper.keyResolver()).isEmpty() && isPlain(mapper.root());
  }

  private boolean isPlain(TableNode node) {
    List<String> columns = columnsOf(node, writable(node));
    return (node.kind() == TableNode.Kind.ROOT
            || (node.kind() == TableNode.Kind.CHILDREN && hasOwnKey(node)))
        && (mapper.mirror() != null || node.allows(RowOperation.INSERT))
        && mapper.selection(node).equals(TableNodeRowFilter.ALL)
        && !mapper.versions().isCounted(node)
        && columns.size() == Set.copyOf(columns).size()
        && columns.containsAll(mapper.table(node).key())
        && node.embeds().stream().allMatch(embed -> embed.derived() || isPlain(embed));
  }

  private static boolean hasOwnKey(TableNode node) {
    return node.isMovable()
        && !node.isFlat()
        && node.form().order() == null
        && node.form().link() == EmbedLayout.Link.NONE;
  }

  private List<ColumnBinding> writable(TableNode node) {
    return node.fields().stream()
        .filter(binding -> mapper.mirror() != null || !binding.derived())
        .toList();
  }

  private List<String> columnsOf(TableNode node, List<ColumnBinding> fields) {
    List<String> columns = new ArrayList<>();
    fields.forEach(binding -> columns.add(mapper.column(binding).name()));
    columns.addAll(node.join().columns());
    columns.addAll(
        node.kind() == TableNode.Kind.ROOT ? mapper.table(node).key() : node.keyColumns());
    return columns;
  }

  /**
   * Returns exactly what {@link RowEditPlanner} would, or empty if the record needs that planner,
   * as when a column would round a value.
   */
  Optional<RowEdits> planInsert(StoredRecordRows stored, RecordContent target) {
    if (!appliesToMapping
        || stored.rows().exists()
        || stored.departed()
        || !target.exists()
        || target.hasPlaceholderKeys()) {
      return Optional.empty();
    }
    try {
      return planRows(stored, target);
    } catch (ValueMismatchException | MissingDependencyException e) {
      // The general planner meets the same problem, and says where in the record it is.
      return Optional.empty();
    }
  }

  private Optional<RowEdits> planRows(StoredRecordRows stored, RecordContent target) {
    TableNode root = mapper.root();
    Key key = stored.key().orElse(null);
    if (key == null) {
      return Optional.empty();
    }
    mapper.dataset().requireFit(key);
    List<Edit> inserts = new ArrayList<>(target.size());
    return add(root, RowPath.ROOT, target, key.parts(), inserts)
        ? Optional.of(new RowEdits(inserts, List.of(), List.of(), List.of(), Map.of(), target))
        : Optional.empty();
  }

  /**
   * Adds the inserts of a row and of the rows under it, and returns whether all of them are plain.
   */
  private boolean add(
      TableNode node, RowPath path, RecordContent target, List<Value> keys, List<Edit> inserts) {
    Row fields = target.row(path);
    Layout layout = layouts.computeIfAbsent(new Shape(node, fields.header()), this::layoutOf);
    Value[] values = new Value[layout.columns().size()];
    for (int i = 0; i < layout.fields().size(); i++) {
      ColumnBinding binding = layout.fields().get(i);
      Value given = fields.get(binding.name());
      values[i] = mapper.fit(binding, given);
      if (!mapper.read(binding, values[i]).equals(given)) {
        return false;
      }
    }
    for (int i = 0; i < keys.size(); i++) {
      values[layout.fields().size() + i] = keys.get(i);
      if (keys.get(i) == NULL) {
        return false;
      }
    }
    Row row = layout.columns().row(values);
    inserts.add(new Edit(node, path, row.key(mapper.table(node).key()), row));
    for (TableNode embed : node.embeds()) {
      for (RowPath child :
          embed.derived() ? List.<RowPath>of() : target.children(path, embed.name())) {
        if (!add(embed, child, target, keysOf(embed, child, row), inserts)) {
          return false;
        }
      }
    }
    return true;
  }

  private List<Value> keysOf(TableNode embed, RowPath path, Row parent) {
    List<Value> keys = new ArrayList<>(2);
    embed.join().parentColumns().forEach(column -> keys.add(parent.get(column)));
    for (int i = 0; i < embed.key().size(); i++) {
      keys.add(mapper.fit(embed.key().get(i), path.last().key().parts().get(i)));
    }
    return keys;
  }

  private Layout layoutOf(Shape shape) {
    List<ColumnBinding> fields =
        writable(shape.node()).stream()
            .filter(binding -> shape.fields().names().contains(binding.name()))
            .toList();
    return new Layout(fields, RowColumnNames.of(columnsOf(shape.node(), fields)));
  }
}
