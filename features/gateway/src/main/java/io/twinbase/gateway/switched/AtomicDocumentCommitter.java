package io.twinbase.gateway.switched;

import io.twinbase.core.Problem;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.spi.QueryableDocumentStore;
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
final class AtomicDocumentCommitter {
  private final TableRoutingRegistry routing;
  private final Set<String> broken = ConcurrentHashMap.newKeySet();

  AtomicDocumentCommitter(TableRoutingRegistry routing) {
    this.routing = routing;
    broken.addAll(routing.recoveryLog.unfinished());
  }

  /** Throws a {@link SqlStatementException} if a document is no longer as it was read. */
  void commit(List<BufferedDocumentTransaction.Change> changes) {
    undoFailedCommits();
    QueryableDocumentStore store = changes.get(0).table().store;
    List<QueryableDocumentStore.Swap> swaps =
        changes.stream()
            .map(change -> change.table().swap(change.key(), change.before(), change.after()))
            .toList();
    boolean atOnce = store.swapsAtomically() || swaps.size() == 1;
    if (!(atOnce ? swapAtOnce(store, swaps, changes) : swapInSteps(store, swaps, changes))) {
      undoFailedCommits();
      throw SqlStatementException.restart(
          "A document has been changed outside the gateway since it was read");
    }
    changes.forEach(
        change -> routing.backlog.of(change.table().name()).add(change.key(), change.after()));
  }

  private boolean swapAtOnce(
      QueryableDocumentStore store,
      List<QueryableDocumentStore.Swap> swaps,
      List<BufferedDocumentTransaction.Change> changes) {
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
      QueryableDocumentStore store,
      List<QueryableDocumentStore.Swap> swaps,
      List<BufferedDocumentTransaction.Change> changes) {
    List<GatewayRecoveryLog.UndoRecord> steps =
        changes.stream()
            .map(
                change ->
                    new GatewayRecoveryLog.UndoRecord(
                        change.table().name(), change.key(), change.was(), change.after()))
            .toList();
    String id = UUID.randomUUID().toString();
    routing.recoveryLog.recordSteps(id, steps);
    boolean whole = false;
    try {
      Set<Integer> landed = store.swap(swaps);
      if (landed.size() == steps.size()) {
        routing.recoveryLog.removeCommit(id);
        whole = true;
      } else {
        // Another writer may have made the very change that has missed, and that must stay.
        routing.recoveryLog.recordSteps(id, landed.stream().map(steps::get).toList());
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

  private SqlStatementException inDoubt(
      List<BufferedDocumentTransaction.Change> changes, String state, String message) {
    changes.forEach(change -> routing.backlog.of(change.table().name()).markInDoubt());
    return new SqlStatementException(state, 1180, message);
  }

  /** Undoes every commit that has failed. Throws a {@link Problem} while that cannot be done. */
  void undoFailedCommits() {
    if (!broken.isEmpty()) {
      synchronized (this) {
        for (String id : List.copyOf(broken)) {
          routing.recoveryLog.stepsOf(id).forEach(this::undo);
          routing.recoveryLog.removeCommit(id);
          broken.remove(id);
        }
      }
    }
  }

  /**
   * A row that is neither as it was nor as it was to be has been edited outside the gateway, and
   * that edit stays.
   */
  private void undo(GatewayRecoveryLog.UndoRecord step) {
    SwitchedTable table = routing.definitions.table(step.table());
    for (DocumentBackedRow now = table.read(List.of(step.key())).get(step.key());
        Objects.equals(now == null ? null : now.row(), step.after());
        now = table.read(List.of(step.key())).get(step.key())) {
      if (!table.store.swap(List.of(table.swap(step.key(), now, step.before()))).isEmpty()) {
        routing.backlog.of(step.table()).add(step.key(), step.before());
        return;
      }
    }
  }
}
