package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.DocumentElements;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Strays;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.DeletedRecord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Copies what a write removes from one document to the trash, and takes such copies back. */
record DocumentTrash(
    Identities identities,
    Strays strays,
    DocumentElements elements,
    TrashAccess trash,
    Key record) {

  private Mapping mapping() {
    return identities.mapping;
  }

  private Side side() {
    return mapping().columnSide().other();
  }

  /**
   * A document that leaves the mapping's filter is not kept, because its row stays, and the
   * conflict log takes its unmapped fields.
   */
  void keepDeleted(Write write, Value.Struct document, Content content) {
    if (!write.evicts()) {
      keep(List.of(RowPath.ROOT), document, content);
    }
  }

  /**
   * Keeps a document that a write has replaced whole, or else the elements that it has removed. An
   * element that is replaced or read-only is kept only if unmapped fields went with it.
   */
  void keepRemoved(
      Write write, Value.Struct before, Content content, Value.Struct after, Content target) {
    if (write.replaces()) {
      keep(List.of(RowPath.ROOT), before, content);
      return;
    }
    List<RowPath> removed = removedTops(content, target);
    List<RowPath> owned = removed.stream().filter(path -> mapping().node(path).isOwned()).toList();
    List<RowPath> all = Stream.concat(removed.stream(), write.replacedElements().stream()).toList();
    keep(owned.size() < all.size() && strays.areLost(before, after) ? all : owned, before, content);
  }

  private static List<RowPath> removedTops(Content content, Content target) {
    List<RowPath> tops = new ArrayList<>(0);
    content.forEach(
        (path, row) -> {
          if (!target.has(path) && target.has(path.parent())) {
            tops.add(path);
          }
        });
    return tops;
  }

  private void keep(List<RowPath> paths, Value.Struct document, Content content) {
    if (paths.isEmpty() || !trash.isEnabled()) {
      return;
    }
    Map<RowPath, Row> originals = new LinkedHashMap<>();
    elements
        .at(document, Set.copyOf(paths))
        .forEach((path, object) -> originals.put(path, new Row(object.fields())));
    trash.keep(
        record,
        new DeletedRecord(
            mapping().places(),
            side(),
            new TreeSet<>(paths),
            identities.rowKey(record).orElse(null),
            Restoration.capture(content, paths),
            originals,
            List.of()),
        Set.of());
  }

  /** The document with the copies that a restore is to put back, as they were when deleted. */
  Value.Struct withRestored(Write write, Value.Struct document) {
    Map<RowPath, Value.Struct> restored = new LinkedHashMap<>();
    for (DeletedRecord deleted : trash.restoring(record)) {
      if (deleted.side() == side()) {
        deleted
            .originals()
            .forEach(
                (path, original) -> {
                  if (write.restores(path)) {
                    restored.put(path, new Value.Struct(original.values()));
                  }
                });
      }
    }
    return restored.isEmpty() ? document : elements.with(document, restored);
  }
}
