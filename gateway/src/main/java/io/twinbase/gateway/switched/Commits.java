package io.twinbase.gateway.switched;

import io.twinbase.core.Problem;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.spi.Queryable;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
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
    boolean atOnce = store.swapsAtomically() || swaps.size() == 1;
    if (!(atOnce ? swapAtOnce(store, swaps, changes) : swapInSteps(store, swaps, changes))) {
      finish();
      throw SqlFault.restart("A document has been changed outside the gateway since it was read");
    }
    changes.forEach(
        change -> routes.backlog.of(change.table().name()).add(change.key(), change.after()));
  }

  private boolean swapAtOnce(
      Queryable store, List<Queryable.Swap> swaps, List<Transaction.Change> changes) {
    try {
      return !store.swap(swaps).isEmpty();
    } catch (Problem unknown) {
      throw inDoubt(
          changes,
          "40003",
          "It is not known whether the commit has landed. " + unknown.getMessage());
    }
  }

  private boolean swapInSteps(
      Queryable store, List<Queryable.Swap> swaps, List<Transaction.Change> changes) {
    List<Memory.Step> steps =
        changes.stream()
            .map(
                change ->
                    new Memory.Step(
                        change.table().name(), change.key(), change.was(), change.after()))
            .toList();
    String id = UUID.randomUUID().toString();
    routes.memory.note(id, steps);
    boolean whole = false;
    try {
      Set<Integer> landed = store.swap(swaps);
      if (landed.size() == steps.size()) {
        routes.memory.end(id);
        whole = true;
      } else {
        // Another writer may have made the very change that has missed, and that must stay.
        routes.memory.note(id, landed.stream().map(steps::get).toList());
      }
    } catch (Problem unknown) {
      throw inDoubt(
          changes,
          "HY000",
          "The commit has failed, and is undone once the store answers. " + unknown.getMessage());
    } finally {
      if (!whole) {
        broken.add(id);
      }
    }
    return whole;
  }

  private SqlFault inDoubt(List<Transaction.Change> changes, String state, String message) {
    changes.forEach(change -> routes.backlog.of(change.table().name()).doubt());
    return new SqlFault(state, 1180, message);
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
    SwitchedTable table = routes.definitions.table(step.table());
    for (Stored now = table.read(List.of(step.key())).get(step.key());
        Objects.equals(now == null ? null : now.row(), step.after());
        now = table.read(List.of(step.key())).get(step.key())) {
      if (!table.store.swap(List.of(table.swap(step.key(), now, step.before()))).isEmpty()) {
        routes.backlog.of(step.table()).add(step.key(), step.before());
        return;
      }
    }
  }
}
