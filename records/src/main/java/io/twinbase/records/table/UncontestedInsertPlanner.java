package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.identity.GeneratableKeyColumns;
import io.twinbase.records.identity.IdColumnAliasUpdater;
import io.twinbase.records.table.RowEdits.Edit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The short path of {@link RowEditPlanner}, for a new record whose rows hold nothing but their keys
 * and their fields. Which column takes which value is worked out once for each set of fields, and
 * not once for each row.
 */
final class UncontestedInsertPlanner {
  private static final int MAX_LAYOUTS = 1000;

  private final TableRecordMapper mapper;
  private final boolean appliesToMapping;

  /**
   * Documents can have any number of different sets of fields, so this cache is emptied when it is
   * full.
   */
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
  Optional<RowEdits> planInsert(
      StoredRecordRows stored, RecordContent target, Supplier<Value> placeholders) {
    if (!appliesToMapping || stored.rows().exists() || stored.departed() || !target.exists()) {
      return Optional.empty();
    }
    if (layouts.size() > MAX_LAYOUTS) {
      layouts.clear();
    }
    try {
      return new Plan(target, placeholders).of(stored.key().orElse(null));
    } catch (ValueMismatchException | MissingDependencyException e) {
      // The general planner meets the same problem, and says where in the record it is.
      return Optional.empty();
    }
  }

  /** Whether a node's table generates the one column of its key. */
  private boolean generatesKey(TableNode node) {
    Table table = mapper.table(node);
    return mapper.mirror() == null
        && mapper.hasReceipts()
        && table.key().size() == 1
        && (node.kind() == TableNode.Kind.ROOT
            ? mapper.keyResolver().referringKey().isEmpty()
            : node.keyColumns().equals(table.key()))
        && GeneratableKeyColumns.canGenerate(table, table.column(table.key().get(0)));
  }

  /** The inserts of one record. */
  private final class Plan {
    private final RecordContent target;
    private final Supplier<Value> placeholders;
    private final List<Edit> inserts;
    private Map<RowPath, Key> pending = Map.of();

    Plan(RecordContent target, Supplier<Value> placeholders) {
      this.target = target;
      this.placeholders = placeholders;
      inserts = new ArrayList<>(target.size());
    }

    /** Plans the record, whose root row has the given key, or with null needs a generated key. */
    Optional<RowEdits> of(@Nullable Key rootKey) {
      if (rootKey != null) {
        mapper.dataset().requireFit(rootKey);
      } else if (!generatesKey(mapper.root())) {
        return Optional.empty();
      }
      Key key = rootKey == null ? placeholderFor(RowPath.ROOT) : rootKey;
      return add(mapper.root(), RowPath.ROOT, key.parts())
          ? Optional.of(new RowEdits(inserts, List.of(), List.of(), List.of(), pending, target))
          : Optional.empty();
    }

    private Key placeholderFor(RowPath path) {
      Key key = Key.of(placeholders.get());
      pending = pending.isEmpty() ? new LinkedHashMap<>() : pending;
      pending.put(path, key);
      return key;
    }

    /**
     * Adds the inserts of a row and of the rows under it, and returns whether all of them are
     * plain.
     */
    private boolean add(TableNode node, RowPath path, List<Value> keys) {
      Row row = rowOf(node, target.row(path), keys).orElse(null);
      if (row == null) {
        return false;
      }
      inserts.add(new Edit(node, path, row.key(mapper.table(node).key()), row));
      for (TableNode embed : node.embeds()) {
        if (!embed.derived() && !addChildren(embed, path, row)) {
          return false;
        }
      }
      return true;
    }

    private boolean addChildren(TableNode embed, RowPath parent, Row parentRow) {
      List<RowPath> children = target.children(parent, embed.name());
      if (children.stream().anyMatch(RowPath::hasPlaceholderKey)) {
        if (!generatesKey(embed)) {
          return false;
        }
        children.sort(RowEditPlanner.IN_DOCUMENT_ORDER);
      }
      for (RowPath child : children) {
        if (!add(embed, child, keysOf(embed, child, parentRow))) {
          return false;
        }
      }
      return true;
    }

    private List<Value> keysOf(TableNode embed, RowPath path, Row parent) {
      List<Value> keys = new ArrayList<>(2);
      embed.join().parentColumns().forEach(column -> keys.add(parent.get(column)));
      if (path.hasPlaceholderKey()) {
        keys.addAll(placeholderFor(path).parts());
        return keys;
      }
      for (int i = 0; i < embed.key().size(); i++) {
        keys.add(mapper.fit(embed.key().get(i), path.last().key().parts().get(i)));
      }
      return keys;
    }
  }

  /** Returns empty if a column would not hold its field exactly, or a key is NULL. */
  private Optional<Row> rowOf(TableNode node, Row fields, List<Value> keys) {
    Layout layout = layouts.computeIfAbsent(new Shape(node, fields.header()), this::layoutOf);
    Value[] values = new Value[layout.columns().size()];
    for (int i = 0; i < layout.fields().size(); i++) {
      ColumnBinding binding = layout.fields().get(i);
      Value given = fields.get(binding.name());
      values[i] = mapper.fit(binding, given);
      if (!mapper.read(binding, values[i]).equals(given)) {
        return Optional.empty();
      }
    }
    for (int i = 0; i < keys.size(); i++) {
      values[layout.fields().size() + i] = keys.get(i);
      if (keys.get(i) == NULL) {
        return Optional.empty();
      }
    }
    return Optional.of(layout.columns().row(values));
  }

  private Layout layoutOf(Shape shape) {
    List<ColumnBinding> fields =
        writable(shape.node()).stream()
            .filter(binding -> shape.fields().names().contains(binding.name()))
            .toList();
    return new Layout(fields, RowColumnNames.of(columnsOf(shape.node(), fields)));
  }
}
