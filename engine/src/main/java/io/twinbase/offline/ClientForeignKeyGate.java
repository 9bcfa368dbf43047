package io.twinbase.offline;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.spi.AuthoritativeStore;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.List;
import java.util.Optional;

/**
 * A store that follows an {@link AuthoritativeStore} holds only some of its rows. A child may lack
 * its parent there, and a cascade from a row that has merely left the filter would cross as the
 * user's own delete. So its foreign keys bind only the application.
 */
public record ClientForeignKeyGate(MappingRegistry registry, MergeRecorder recorder) {
  public void prepare(OpenStores stores) {
    for (MappingSide mappingSide :
        registry
            .sides()
            .filter(
                mappingSide ->
                    mappingSide.opposite().isAuthority()
                        && mappingSide.opposite().sends()
                        && stores.all().containsKey(mappingSide.store()))
            .toList()) {
      boolean alone =
          registry
              .sides()
              .filter(other -> other.store().equals(mappingSide.store()))
              .allMatch(other -> other.opposite().isAuthority());
      if (!(alone
              && mappingSide.endpoint().store() instanceof TableStore tables
              && OpenStores.at(mappingSide.store(), tables::waiveForeignKeys))
          && mappingSide.sends()) {
        throw Problem.setup(
            "Store "
                + mappingSide.store()
                + " cannot be a two-way client of "
                + mappingSide.opposite().store()
                + ".",
            "Use a SQLite file that has no mappings with other kinds of store.");
      }
    }
  }

  /**
   * A row must not cross before the row that it points at has, or it could land under a stranger's
   * row of that key.
   */
  public Optional<StoreRefusedException> awaitedParent(
      MappingSide mappingSide, Key key, RecordWritePlan write) {
    if (!mappingSide.isAuthority()) {
      return Optional.empty();
    }
    TableNode root = mappingSide.running().mapping().root();
    RecordContent target = write.applyTo(write.lastRead());
    Row own =
        key.parts().size() == root.keyNames().size() ? Row.of(root.keyNames(), key) : Row.EMPTY;
    Row row = own.with(target.row(RowPath.ROOT));
    Row seen = own.with(write.lastRead().row(RowPath.ROOT));
    return root.table().foreignKeys().stream()
        .filter(
            reference -> {
              List<String> names = reference.columns().stream().map(root::recordName).toList();
              Key parent = row.key(names);
              boolean isKept = write.lastRead().exists() && seen.key(names).equals(parent);
              boolean isItself = reference.parent().equals(reference.table()) && parent.equals(key);
              return target.exists()
                  && !isKept
                  && !isItself
                  && isHeldBack(mappingSide, reference, parent);
            })
        .findFirst()
        .map(
            reference ->
                new StoreRefusedException(
                    StoreRefusedException.Kind.BLOCKED,
                    "the row of " + reference.parent() + " that it points at has not crossed"));
  }

  private boolean isHeldBack(MappingSide child, ForeignKey reference, Key parent) {
    return registry
        .sides()
        .filter(mappingSide -> mappingSide.store().equals(child.store()))
        .anyMatch(
            mappingSide -> {
              Table table = mappingSide.running().mapping().root().table();
              RecordState state =
                  table.name().equals(reference.parent())
                          && table.key().equals(reference.parentColumns())
                      ? recorder.state(mappingSide.running(), parent)
                      : RecordState.NONE;
              return state.lastRead(mappingSide.side().other()).exists()
                  && (!state.lastRead(mappingSide.side()).exists()
                      || state.openConflicts().containsKey(FieldPath.RECORD));
            });
  }
}
