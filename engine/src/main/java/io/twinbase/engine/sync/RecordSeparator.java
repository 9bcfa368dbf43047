package io.twinbase.engine.sync;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.TableEndpoint;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.Authority;
import io.twinbase.spi.KeyChange;
import io.twinbase.spi.KeyChanging;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Resolves a conflict between two different records under one key by giving the SQL row a new key.
 * One transaction updates the row and all rows that refer to it, so their unmapped columns stay,
 * and the other side's record and its children need no change.
 *
 * <p>To the rest of the engine this is an application's edit: the row leaves the contested key,
 * which ends the conflict, and a new record appears. So a crash needs no recovery of its own.
 */
final class RecordSeparator {
  private final Ledger ledger;
  private final Receipts receipts;
  private final Roster roster;

  /** A row that needs a new key, and the test of whether the other side has a key in use. */
  private record Contested(KeyChange.Holder row, Predicate<Key> isUsedOpposite) {
    Key keyWith(Value value) {
      return row.match().with(row.column(), value).key(row.match().header().names());
    }
  }

  RecordSeparator(Ledger ledger, Receipts receipts, Roster roster) {
    this.ledger = ledger;
    this.receipts = receipts;
    this.roster = roster;
  }

  /**
   * Changes the key in the store.
   *
   * @return the conflict as the log is to keep it, with the new key in the row's version
   * @throws Misfit if nothing was changed
   */
  Conflict separate(Route route, ConflictLog.Logged logged) {
    requirePossible(route, logged);
    Side columns = route.mapping().columnSide();
    Lane lane = route.lane(route.lane(columns).isAuthority() ? columns.other() : columns);
    if (!(lane.endpoint().store() instanceof TableStore store)) {
      throw new Misfit("an offline client can only change a key in a table of its own");
    }
    Row key;
    try {
      key = Stores.at(lane.store(), () -> changeKeys(lane, store, logged.key()));
    } catch (Refusal refusal) {
      throw new Misfit(lane.store() + " refuses the new key: " + refusal.reason());
    }
    Conflict conflict = logged.conflict();
    Conflict.Version version = conflict.versions().get(lane.side());
    Content shown =
        version
            .content()
            .edit()
            .put(RowPath.ROOT, key.with(version.content().row(RowPath.ROOT)))
            .done();
    return new Conflict(
        Conflict.Kind.KEPT_BOTH,
        conflict.field(),
        null,
        Sides.of(
            lane.side(),
            new Conflict.Version(shown, version.at()),
            conflict.versions().get(lane.side().other())));
  }

  private static void requirePossible(Route route, ConflictLog.Logged logged) {
    if (!logged.open() || !logged.conflict().isOnTwoRecords()) {
      throw new Misfit("only an open conflict between two records under one key can keep both");
    } else if (route.mapping().oneWay()) {
      throw new Misfit("a one-way mapping never changes its source");
    } else if (!route.isActive()) {
      throw new Misfit("its mapping is paused");
    } else if (route.mapping().ids().column() != null
        || route.wired().identities().aliasOf(logged.key()).isPresent()) {
      throw new Misfit(
          "the document's id is not made from the row's key, so a new key would not part them");
    }
  }

  /** Returns the root row's new key. */
  private Row changeKeys(Lane lane, TableStore store, Key record) {
    KeyHolders holders =
        new KeyHolders(
            store,
            roster.routes().stream()
                .map(Route::mapping)
                .filter(mapping -> mapping.store(mapping.columnSide()).equals(lane.store()))
                .toList());
    List<Contested> rows = elements(lane, holders, record);
    rows.add(0, root(lane, holders, record));
    // Reserving a key can take a transaction of its own, so all are chosen before the write.
    Set<Map.Entry<String, Key>> chosen = new HashSet<>();
    List<KeyChange> changes = new ArrayList<>();
    for (Contested contested : rows) {
      KeyChange.Holder row = contested.row();
      List<KeyChange.Holder> references = holders.referringTo(row);
      Value value =
          FreeKeys.first(
              store,
              row,
              count -> reserve(lane, store, row.table(), count),
              proposed ->
                  !isInTable(store, row, contested.keyWith(proposed))
                      && !contested.isUsedOpposite().test(contested.keyWith(proposed))
                      && chosen.add(Map.entry(row.table().name(), contested.keyWith(proposed))));
      changes.add(new KeyChange(row, references, value));
    }
    List<Value> given = new ArrayList<>();
    receipts.writeApart(
        lane.store(),
        store::begin,
        transaction -> {
          for (int i = 0; i < rows.size(); i++) {
            given.add(change(store, transaction, changes.get(i), rows.get(i)));
          }
        });
    KeyChange.Holder root = rows.get(0).row();
    return root.match().with(root.column(), given.get(0));
  }

  private Contested root(Lane lane, KeyHolders holders, Key record) {
    Dataset dataset = lane.endpoint().dataset();
    Key row = ((TableEndpoint) lane.endpoint()).storeKey(record).orElseThrow();
    Lane other = lane.opposite();
    return new Contested(
        holder(holders.describe(dataset.name()), dataset.keyNames(), row),
        key -> {
          Key named = lane.endpoint().recordKeys(List.of(key)).get(0);
          return ledger.records().has(lane.route().id(), named)
              || Stores.at(
                  other.store(), () -> other.endpoint().lacking(Map.of(named, Set.of())).isEmpty());
        });
  }

  /** The embedded rows whose keys the other side's record has given to elements of its own. */
  private List<Contested> elements(Lane lane, KeyHolders holders, Key record) {
    Entry entry = ledger.records().get(lane.route().id(), record);
    Set<Links.Link> theirs =
        lane.endpoint().movableRows(record, entry.seen(lane.side().other())).keySet();
    List<Contested> elements = new ArrayList<>();
    lane.endpoint()
        .movableRows(record, entry.seen(lane.side()))
        .forEach(
            (link, path) -> {
              Node node = lane.route().mapping().node(path);
              // A key that includes the parent's changes with the parent's.
              if (theirs.contains(link)
                  && Collections.disjoint(node.table().key(), node.join().columns())) {
                elements.add(
                    new Contested(
                        holder(holders.describe(link.table()), node.table().key(), link.row()),
                        key -> theirs.contains(new Links.Link(link.table(), key, false))));
              }
            });
    return elements;
  }

  private static KeyChange.Holder holder(Table table, List<String> key, Key values) {
    return new KeyChange.Holder(table, Row.of(key, values), FreeKeys.changeableColumn(table, key));
  }

  private static List<Long> reserve(Lane lane, TableStore store, Table table, int count) {
    Endpoint other = lane.opposite().endpoint();
    if (other.store() instanceof Authority server && server.makesKeys(other.dataset())) {
      return server.reserveKeys(other.dataset(), count);
    }
    return table.column(table.key().get(0)).automatic()
        ? store.reserveKeys(table, count)
        : List.of();
  }

  private static boolean isInTable(TableStore store, KeyChange.Holder row, Key key) {
    List<String> by = row.match().header().names();
    try (TableStore.Snapshot snapshot = store.snapshot(List.of(row.table().name()))) {
      return !snapshot.select(row.table().showing(by), by, List.of(key)).isEmpty();
    }
  }

  private static Value change(
      TableStore store, TableStore.Writes transaction, KeyChange change, Contested contested) {
    KeyChange.Holder row = change.row();
    List<String> by = row.match().header().names();
    try {
      if (transaction.lock(row.table().showing(by), by, List.of(row.match().key(by))).size() != 1) {
        throw new Refusal(Refusal.Kind.BUSY, "the row has just been deleted");
      }
      transaction.deferConstraints();
      if (!(store instanceof KeyChanging changing)) {
        change.updateReferences(transaction);
        row.set(transaction, change.value());
        return change.value();
      }
      Value given = changing.changeKey(transaction, change);
      if (!given.equals(change.value())
          && contested.isUsedOpposite().test(contested.keyWith(given))) {
        throw new Refusal(
            Refusal.Kind.BUSY, "its counter gave a key that the other side has in use; try again");
      }
      return given;
    } catch (Problem problem) {
      // A grant that is missing on an unmapped table must not stop the sync.
      if (problem.kind() == Problem.Kind.SETUP) {
        throw new Refusal(Refusal.Kind.MISFIT, problem.reason());
      }
      throw problem;
    }
  }
}
