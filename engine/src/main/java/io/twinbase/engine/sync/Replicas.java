package io.twinbase.engine.sync;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.Authority;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.TableStore;
import java.util.List;
import java.util.Optional;

/**
 * A store that follows an {@link Authority} holds only some of its rows. A child may lack its
 * parent there, and a cascade from a row that has merely left the filter would cross as the user's
 * own delete. So its foreign keys bind only the application.
 */
record Replicas(Roster roster, Books books) {
  void prepare(Stores stores) {
    for (Lane lane :
        roster
            .lanes()
            .filter(
                lane ->
                    lane.opposite().isAuthority()
                        && lane.opposite().sends()
                        && stores.all().containsKey(lane.store()))
            .toList()) {
      boolean alone =
          roster
              .lanes()
              .filter(other -> other.store().equals(lane.store()))
              .allMatch(other -> other.opposite().isAuthority());
      if (!(alone
              && lane.endpoint().store() instanceof TableStore tables
              && Stores.at(lane.store(), tables::waiveForeignKeys))
          && lane.sends()) {
        throw Problem.setup(
            "Store "
                + lane.store()
                + " cannot be a two-way client of "
                + lane.opposite().store()
                + ".",
            "Use a SQLite file that has no mappings with other kinds of store.");
      }
    }
  }

  /**
   * A row must not cross before the row that it points at has, or it could land under a stranger's
   * row of that key.
   */
  Optional<Refusal> awaitedParent(Lane lane, Key key, Write write) {
    if (!lane.isAuthority()) {
      return Optional.empty();
    }
    Node root = lane.route().mapping().root();
    Content target = write.applyTo(write.seen());
    Row own =
        key.parts().size() == root.keyNames().size() ? Row.of(root.keyNames(), key) : Row.EMPTY;
    Row row = own.with(target.row(RowPath.ROOT));
    Row seen = own.with(write.seen().row(RowPath.ROOT));
    return root.table().foreignKeys().stream()
        .filter(
            reference -> {
              List<String> names = reference.columns().stream().map(root::recordName).toList();
              Key parent = row.key(names);
              boolean isKept = write.seen().exists() && seen.key(names).equals(parent);
              boolean isItself = reference.parent().equals(reference.table()) && parent.equals(key);
              return target.exists() && !isKept && !isItself && isHeldBack(lane, reference, parent);
            })
        .findFirst()
        .map(
            reference ->
                new Refusal(
                    Refusal.Kind.BLOCKED,
                    "the row of " + reference.parent() + " that it points at has not crossed"));
  }

  private boolean isHeldBack(Lane child, ForeignKey reference, Key parent) {
    return roster
        .lanes()
        .filter(lane -> lane.store().equals(child.store()))
        .anyMatch(
            lane -> {
              Table table = lane.route().mapping().root().table();
              Entry entry =
                  table.name().equals(reference.parent())
                          && table.key().equals(reference.parentColumns())
                      ? books.entry(lane.route(), parent)
                      : Entry.NONE;
              return entry.seen(lane.side().other()).exists()
                  && (!entry.seen(lane.side()).exists()
                      || entry.clashes().containsKey(Field.RECORD));
            });
  }
}
