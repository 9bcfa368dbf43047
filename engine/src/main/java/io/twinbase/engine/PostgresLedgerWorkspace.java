package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.LedgerLease;
import io.twinbase.ledger.PostgresLedgerServer;
import io.twinbase.ledger.SharedNoteStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;

/** A ledger in PostgreSQL, whose locks are leases. */
record PostgresLedgerWorkspace(PostgresLedgerServer server) implements LedgerWorkspace {
  /** A lease as a lock. */
  record Leased(PostgresLedgerServer server, LedgerLease lease) implements Lock {
    @Override
    public Ledger open() {
      return server.open(lease);
    }

    @Override
    public void require() {
      lease.lossReason().ifPresent(OpenStores::fail);
    }

    @Override
    public void close() {
      lease.close();
    }
  }

  @Override
  public Optional<Lock> tryLock() {
    return Optional.of(server.split())
        .filter(split -> split.partitions() == 0)
        .flatMap(whole -> tryLock(PostgresLedgerServer.MAIN, whole, false));
  }

  /** Empty if another process has the part, or if the ledger is no longer split as it was. */
  Optional<Leased> tryLock(int part, PostgresLedgerServer.Split split, boolean force) {
    Optional<LedgerLease> lease = server.lease(part, force);
    boolean kept = false;
    try {
      // Only the holder of the leases can split it, so this answer lasts.
      kept = server.split().equals(split);
    } finally {
      if (!kept) {
        lease.ifPresent(LedgerLease::close);
      }
    }
    return kept ? lease.map(held -> new Leased(server, held)) : Optional.empty();
  }

  @Override
  public boolean isLocked() {
    return server.leased() > partitions();
  }

  @Override
  public Ledger view() {
    return server.view();
  }

  @Override
  public SharedNoteStore noteStore() {
    return server.noteStore();
  }

  @Override
  public int partitions() {
    return server.split().partitions();
  }

  /** With no partitions, it makes the ledger whole again. */
  void split(int partitions) {
    List<LedgerLease> leases = new ArrayList<>();
    try {
      server.createIfAbsent();
      for (int part = PostgresLedgerServer.MAIN; part < partitions(); part++) {
        leases.add(
            server
                .lease(part, false)
                .orElseThrow(
                    () ->
                        Problem.setup(
                            "The sync is being worked on, or was until a few seconds ago.",
                            partitions() > 0
                                ? "Stop or delete both of its connectors first."
                                : "Stop it and its standbys first.")));
      }
      if (partitions != partitions()) {
        server.split(partitions, leases);
      }
    } finally {
      leases.forEach(LedgerLease::close);
    }
  }
}
