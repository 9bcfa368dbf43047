package io.twinbase.records.identity;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Columns of a node's rows that name a row of another table: by a foreign key, by {@code
 * references}, or by the join of an embed that is pointed at.
 *
 * @param parentColumns the columns of {@code parent} that the columns equal; empty for its key
 */
public record ForeignKeyReference(
    TableNode node, List<String> columns, String parent, List<String> parentColumns) {
  /** All of a mapping's references, without those that tie an embedded row to its own record. */
  public static List<ForeignKeyReference> of(Mapping mapping) {
    return mapping
        .root()
        .all()
        .filter(node -> !node.derived())
        .flatMap(ForeignKeyReference::of)
        .filter(
            reference ->
                reference.node.kind() == TableNode.Kind.POINTED_AT
                    || !reference.columns.equals(reference.node.join().columns()))
        .toList();
  }

  private static Stream<ForeignKeyReference> of(TableNode node) {
    List<ForeignKeyReference> all = new ArrayList<>();
    for (ForeignKey key : node.table().foreignKeys()) {
      all.add(new ForeignKeyReference(node, key.columns(), key.parent(), key.parentColumns()));
    }
    for (ColumnBinding binding : bindingsOf(node).toList()) {
      String parent = binding.references();
      if (parent != null) {
        all.add(new ForeignKeyReference(node, List.of(binding.column().name()), parent, List.of()));
      }
    }
    for (TableNode embed : node.embeds()) {
      if (embed.kind() == TableNode.Kind.POINTED_AT) {
        TableNode.Join join = embed.join();
        all.add(
            new ForeignKeyReference(
                node, join.parentColumns(), embed.table().name(), join.columns()));
      }
    }
    return all.stream();
  }

  private static Stream<ColumnBinding> bindingsOf(TableNode node) {
    return Stream.concat(node.key().stream(), node.fields().stream());
  }

  /** The same reference with its columns in key order, if it names the parent's row by its key. */
  public Optional<ForeignKeyReference> toKey(List<String> key) {
    List<String> named = parentColumns.isEmpty() ? key : parentColumns;
    if (columns.size() != key.size() || !named.containsAll(key)) {
      return Optional.empty();
    }
    List<String> ordered = key.stream().map(part -> columns.get(named.indexOf(part))).toList();
    return Optional.of(new ForeignKeyReference(node, ordered, parent, key));
  }

  /** The records of the parent's mapping that a write makes a record refer to. */
  public Set<Key> addedBy(
      RecordWritePlan write,
      Key record,
      RowKeyDocumentIdTranslator own,
      RowKeyDocumentIdTranslator parents) {
    return recordsOf(valuesAddedBy(write, record, own), parents);
  }

  /** The references that a write adds, each as a row's key or as a document's id. */
  public Set<Key> valuesAddedBy(RecordWritePlan write, Key record, RowKeyDocumentIdTranslator own) {
    Set<Key> added = valuesIn(write.applyTo(write.lastRead()), record, own);
    if (!added.isEmpty()) {
      added.removeAll(valuesIn(write.lastRead(), record, own));
    }
    return added;
  }

  /** What the ledger knows of the records of the parent's mapping that a record refers to. */
  public Stream<RecordState> statesReferencedBy(
      RecordContent content,
      Key record,
      RowKeyDocumentIdTranslator own,
      RowKeyDocumentIdTranslator parents) {
    return referencedBy(content, record, own, parents).stream().map(parents::state);
  }

  /** The records of the parent's mapping that a record refers to. */
  public Set<Key> referencedBy(
      RecordContent content,
      Key record,
      RowKeyDocumentIdTranslator own,
      RowKeyDocumentIdTranslator parents) {
    return recordsOf(valuesIn(content, record, own), parents);
  }

  private static Set<Key> recordsOf(Set<Key> references, RowKeyDocumentIdTranslator parents) {
    Set<Key> records = new LinkedHashSet<>();
    references.forEach(values -> recordOf(values, parents).ifPresent(records::add));
    return records;
  }

  private Set<Key> valuesIn(RecordContent content, Key record, RowKeyDocumentIdTranslator own) {
    Set<Key> found = new LinkedHashSet<>();
    for (RowPath path : content.rows().keySet()) {
      if (own.mapping.root().find(path).filter(node::equals).isPresent()) {
        found.add(
            new Key(
                columns.stream().map(name -> value(content, path, name, record, own)).toList()));
      }
    }
    found.removeIf(values -> values.hasNull() || values.isPlaceholder());
    return found;
  }

  /** Returns a column's value in a record, or NULL if the record does not contain the column. */
  private static Value value(
      RecordContent content,
      RowPath path,
      String column,
      Key record,
      RowKeyDocumentIdTranslator own) {
    TableNode holder = own.mapping.node(path);
    int inKey = holder.keyColumns().indexOf(column);
    int inJoin = holder.join().columns().indexOf(column);
    if (inKey >= 0 && path.isRoot()) {
      return own.rowKey(record)
          .filter(row -> inKey < row.parts().size())
          .map(
              row ->
                  own.referenceTranslator.toDocumentValue(
                      holder.key().get(inKey), row.parts().get(inKey)))
          .orElse(NULL);
    } else if (inKey >= 0 && inKey < path.last().key().parts().size()) {
      return path.last().key().parts().get(inKey);
    } else if (inJoin >= 0) {
      return value(content, path.parent(), holder.join().parentColumns().get(inJoin), record, own);
    } else if (holder.field(holder.recordName(column)).isPresent()) {
      return content.row(path).get(holder.recordName(column));
    }
    // A document can hold the reference in the object of the row that it points at.
    for (TableNode embed : holder.embeds()) {
      int pointer = embed.join().parentColumns().indexOf(column);
      if (embed.kind() == TableNode.Kind.POINTED_AT && pointer >= 0) {
        return content
            .row(path.child(embed.name(), Key.NONE))
            .get(embed.recordName(embed.join().columns().get(pointer)));
      }
    }
    return holder.selection().match().get(column);
  }

  private static Optional<Key> recordOf(Key values, RowKeyDocumentIdTranslator parents) {
    if (values.parts().size() == 1 && values.parts().get(0) instanceof Value.Verbatim id) {
      return Optional.of(Key.of(id.held())).filter(record -> parents.aliasOf(record).isPresent());
    }
    return Optional.of(values)
        .filter(parents.mapping.root().table().dataset()::fits)
        .map(parents::recordKey);
  }
}
