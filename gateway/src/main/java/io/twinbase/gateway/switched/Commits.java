package io.twinbase.gateway.switched;

import io.twinbase.core.Problem;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.spi.Queryable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Makes a transaction's changes land whole or not at all. Where the store has no transactions, they
 * are written down first, and those that have landed are undone if the rest do not, at once or
 * after a crash. Until then no statement uses a switched table.
 */
final class Commits {
  private final Routes routes;
  private final Set<String> broken = ConcurrentHashMap.newKeySet();

  Commits(Routes routes) {
    this.routes = routes;
    broken.addAll(routes.memory.unfinished());
  }

  /** Throws a {@link SqlFault} if a document is no longer as it was read. */
  void commit(List<Transaction.Change> changes) {
    finish();
    Queryable store = changes.get(0).table().store;
    List<Queryable.Swap> swaps =
        changes.stream()
            .map(change -> change.table().swap(change.key(), change.before(), change.after()))
            .toList();
    String id =
        store.swapsAtomically() || swaps.size() == 1
            ? null
            : routes.memory.begin(
                changes.stream()
                    .map(
                        change ->
                            new Memory.Step(
                                change.table().name(), change.key(), change.was(), change.after()))
                    .toList());
    boolean landed = false;
    try {
      landed = store.swap(swaps);
    } catch (Problem unknown) {
      changes.forEach(change -> routes.unsynced(change.table().name()).doubt());
      throw new SqlFault(
          id == null ? "40003" : "HY000",
          1180,
          (id == null
                  ? "It is not known whether the commit has landed. "
                  : "The commit has failed, and is undone once the store answers. ")
              + unknown.getMessage());
    } finally {
      if (id != null && !landed) {
        broken.add(id);
      }
    }
    if (!landed) {
      finish();
      throw SqlFault.restart("A document has been changed outside the gateway since it was read");
    }
    Optional.ofNullable(id).ifPresent(routes.memory::end);
    changes.forEach(
        change -> routes.unsynced(change.table().name()).add(change.key(), change.after()));
  }

  /** Undoes every commit that has failed. Throws a {@link Problem} while that cannot be done. */
  void finish() {
    if (!broken.isEmpty()) {
      synchronized (this) {
        for (String id : List.copyOf(broken)) {
          routes.memory.stepsOf(id).forEach(this::undo);
          routes.memory.end(id);
          broken.remove(id);
        }
      }
    }
  }

  /**
   * A row that is neither as it was nor as it was to be has been edited outside the gateway, and
   * that edit stays.
   */
  private void undo(Memory.Step step) {
    SwitchedTable table = routes.table(step.table());
    for (Stored now = table.read(List.of(step.key())).get(step.key());
        Objects.equals(now == null ? null : now.row(), step.after());
        now = table.read(List.of(step.key())).get(step.key())) {
      if (table.store.swap(List.of(table.swap(step.key(), now, step.before())))) {
        routes.unsynced(step.table()).add(step.key(), step.before());
        return;
      }
    }
  }
}
