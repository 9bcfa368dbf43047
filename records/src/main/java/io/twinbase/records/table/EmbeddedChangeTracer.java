package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Finds the records that contained some changed embedded rows, and the records that contain them
 * now. The ledger's back-references give the former records. To find the present ones it is enough
 * to go up one level, because the feed will also report any parent that the ledger does not know
 * yet.
 */
final class EmbeddedChangeTracer {
  private final TableStore.Reader rows;
  private final List<FeedEvent.Change> changes;
  private final UnaryOperator<Key> recordKeys;
  private final FeedAffectedRecordSink sink;

  EmbeddedChangeTracer(
      TableStore.Reader rows,
      List<FeedEvent.Change> changes,
      UnaryOperator<Key> recordKeys,
      FeedAffectedRecordSink sink) {
    this.recordKeys = recordKeys;
    this.rows = rows;
    this.changes = changes;
    this.sink = sink;
  }

  void traceEmbedsOf(TableNode parent) {
    for (TableNode embed : parent.embeds()) {
      trace(parent, embed);
      traceEmbedsOf(embed);
    }
  }

  private void trace(TableNode parent, TableNode embed) {
    Table table = embed.table();
    Map<Key, List<FeedEvent.Change>> placed = new LinkedHashMap<>();
    for (FeedEvent.Change change : changes) {
      if (change.dataset().equals(table.name())) {
        boolean known =
            sink.referencedRow(
                new BackReferences.BackReference(table.name(), change.key(), false), change);
        // A referenced row cannot move. Only the rows that refer to it can.
        if (change.kind() == FeedEvent.Kind.TOUCHED
            && !(known && embed.kind() == TableNode.Kind.POINTED_AT)) {
          placed.computeIfAbsent(change.key(), row -> new ArrayList<>(1)).add(change);
        }
      }
    }
    Map<Key, List<FeedEvent.Change>> byJoin = new LinkedHashMap<>();
    for (Row row :
        rows.select(table.withOnlyColumns(embed.join().columns()), table.key(), placed.keySet())) {
      Key join = row.key(embed.join().columns());
      List<FeedEvent.Change> its = placed.get(row.key(table.key()));
      if (its != null && !join.hasNull()) {
        byJoin.computeIfAbsent(join, unused -> new ArrayList<>(1)).addAll(its);
      }
    }
    List<String> parentColumns = embed.join().parentColumns();
    List<FeedEvent.Change> all = byJoin.values().stream().flatMap(List::stream).toList();
    Table parents = parent.table().withOnlyColumns(parentColumns);
    if (embed.kind() == TableNode.Kind.POINTED_AT) {
      // Any number of rows may refer to the same row.
      rows.measure(parents, parentColumns, byJoin.keySet(), new ReadSizeLimiter(1));
    }
    for (Row row : rows.select(parents, parentColumns, byJoin.keySet())) {
      // The store may compare values more loosely than Twinbase does.
      List<FeedEvent.Change> its = byJoin.getOrDefault(row.key(parentColumns), all);
      Key key = row.key(parent.table().key());
      if (parent.kind() == TableNode.Kind.ROOT) {
        sink.parent(recordKeys.apply(key), its);
      } else {
        sink.referencedRow(
            new BackReferences.BackReference(parent.table().name(), key, false), its);
      }
    }
  }
}
