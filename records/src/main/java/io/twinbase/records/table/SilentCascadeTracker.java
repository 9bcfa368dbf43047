package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.spi.FeedEvent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the foreign keys whose actions change a mapping's rows, in a store whose feed does not
 * report cascades. Most are traced through back-references from the parent's row. The rest need a
 * reconciliation scan.
 */
final class SilentCascadeTracker {
  private final TableCatalog catalog;
  private final Set<String> mapped;
  private final Map<TableNode, List<Followed>> followed = new LinkedHashMap<>();
  private final Map<String, Set<FeedEvent.Kind>> scanTriggers = new HashMap<>();
  private final Map<String, Dataset> parents = new LinkedHashMap<>();

  /** A foreign key, with its columns in the order of the parent's key. */
  private record Followed(Table parent, List<String> columns) {}

  /**
   * The set {@code mapped} names the tables in which the engine notices every deleted row by
   * reading it.
   */
  SilentCascadeTracker(
      TableCatalog catalog, boolean announced, TableRecordMapper mapper, Set<String> mapped) {
    this.catalog = catalog;
    this.mapped = mapped;
    if (!announced) {
      collect(mapper, mapper.root(), null);
    }
  }

  private void collect(TableRecordMapper mapper, TableNode node, @Nullable TableNode embedding) {
    Table table = mapper.table(node);
    for (ForeignKey key : table.foreignKeys()) {
      // A parent's record is read whole when the parent changes.
      if (key.hasReferentialAction()
          && (embedding == null || !node.join().follows(key, embedding.table()))) {
        catalog
            .describe(key.parent())
            .filter(parent -> !parent.key().isEmpty())
            .ifPresent(parent -> follow(node, table, key, parent));
      }
    }
    node.embeds().forEach(embed -> collect(mapper, embed, node));
  }

  private void follow(TableNode node, Table table, ForeignKey key, Table parent) {
    if (parent.isKey(key.parentColumns())) {
      List<String> columns =
          parent.key().stream()
              .map(column -> key.columns().get(key.parentColumns().indexOf(column)))
              .toList();
      followed
          .computeIfAbsent(node, unused -> new ArrayList<>())
          .add(new Followed(parent, columns));
      // The row's own key changes with its parent's, and no back-reference leads to the new key.
      scanOn(
          parent,
          node.kind() == TableNode.Kind.ROOT && rekeys(key, table)
              ? EnumSet.of(FeedEvent.Kind.REKEYED)
              : Set.of());
    } else {
      scanOn(parent, EnumSet.allOf(FeedEvent.Kind.class));
    }
    followUnmapped(parent, new HashSet<>());
  }

  private void followUnmapped(Table table, Set<String> visited) {
    if (mapped.contains(table.name()) || !visited.add(table.name())) {
      return;
    }
    for (ForeignKey key : table.foreignKeys()) {
      Set<FeedEvent.Kind> kinds = EnumSet.noneOf(FeedEvent.Kind.class);
      if (key.onDelete() == ForeignKey.Action.CASCADE) {
        kinds.add(FeedEvent.Kind.DELETED);
      }
      if (rekeys(key, table)) {
        kinds.add(FeedEvent.Kind.REKEYED);
      }
      Optional<Table> parent = kinds.isEmpty() ? Optional.empty() : catalog.describe(key.parent());
      if (parent.isPresent()) {
        scanOn(parent.get(), kinds);
        followUnmapped(parent.get(), visited);
      }
    }
  }

  private static boolean rekeys(ForeignKey key, Table table) {
    return key.onUpdate() == ForeignKey.Action.CASCADE
        && !Collections.disjoint(key.columns(), table.key());
  }

  private void scanOn(Table parent, Set<FeedEvent.Kind> kinds) {
    parents.put(parent.name(), parent.dataset());
    scanTriggers
        .computeIfAbsent(parent.name(), unused -> EnumSet.noneOf(FeedEvent.Kind.class))
        .addAll(kinds);
  }

  boolean isParent(String table) {
    return parents.containsKey(table);
  }

  Collection<Dataset> parents() {
    return parents.values();
  }

  Stream<BackReferences.BackReference> references(TableNode node, Row stored) {
    return followed.getOrDefault(node, List.of()).stream()
        .map(
            key ->
                new BackReferences.BackReference(
                    key.parent().name(), stored.key(key.columns()), true))
        .filter(reference -> !reference.row().hasNull());
  }

  /** Whether a change to a row of a table can change mapped rows without an event. */
  boolean affectsOtherRows(String table) {
    return parents.containsKey(table) || scanTriggers.containsKey(table);
  }

  void trace(FeedEvent.Change change, FeedAffectedRecordSink sink) {
    if (scanTriggers.getOrDefault(change.dataset(), Set.of()).contains(change.kind())) {
      sink.scheduleScan();
    }
    if (change.kind() != FeedEvent.Kind.TOUCHED && parents.containsKey(change.dataset())) {
      sink.referencedRow(
          new BackReferences.BackReference(change.dataset(), change.key(), true), change);
    }
  }
}
