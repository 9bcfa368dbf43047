package io.twinbase.engine;

import io.twinbase.config.Config;
import io.twinbase.config.ConfigToken;
import io.twinbase.engine.report.SyncBlockers;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PostgresLedgerServer;
import io.twinbase.ledger.SharedNoteStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where a sync's ledger lies, with what its processes leave for each other, and the lock that lets
 * one of them work on it.
 */
sealed interface LedgerWorkspace permits FolderLedgerWorkspace, PostgresLedgerWorkspace {
  /** The right to work on the ledger, or on one part of it. */
  interface Lock extends AutoCloseable {
    Ledger open();

    /** Throws the reason if another process may have it by now. */
    default void require() {}

    @Override
    void close();
  }

  static LedgerWorkspace of(Config config) {
    ConfigToken url = config.ledgerUrl();
    return url == null
        ? new FolderLedgerWorkspace(config.ledger(), config.name())
        : new PostgresLedgerWorkspace(ConnectorRegistry.ledgerAt(config, url));
  }

  /** The lock of the whole ledger. Empty if another process has it, or if the ledger is split. */
  Optional<Lock> tryLock();

  /** Whether every part of it is being worked on. */
  boolean isLocked();

  /** Opens the ledger to look at. An empty one stands in for none. */
  Ledger view();

  SharedNoteStore noteStore();

  /** 0 for a ledger that is whole. */
  default int partitions() {
    return 0;
  }

  /** The parts that take requests. */
  default List<Integer> mailboxParts() {
    int partitions = partitions();
    return partitions == 0
        ? List.of(PostgresLedgerServer.MAIN)
        : IntStream.range(0, partitions).boxed().toList();
  }

  /** What one part's note of some kind is called. */
  static String noteOf(String kind, int part) {
    return part == PostgresLedgerServer.MAIN ? kind : kind + "-" + part;
  }

  /** What held up the last processes that worked on the sync, or holds up the present ones. */
  default SyncBlockers blockers() {
    SyncBlockers all = new SyncBlockers(new LinkedHashMap<>(), new LinkedHashMap<>());
    IntStream.range(PostgresLedgerServer.MAIN, partitions())
        .mapToObj(this::blockers)
        .forEach(
            part -> {
              all.stores().putAll(part.stores());
              all.mappings().putAll(part.mappings());
            });
    return all;
  }

  default SyncBlockers blockers(int part) {
    return SharedNoteCodec.read(noteStore(), noteOf("holdups", part))
        .map(SharedNoteCodec::blockers)
        .orElse(SyncBlockers.NONE);
  }

  default void blockers(int part, SyncBlockers blockers) {
    if (blockers.equals(SyncBlockers.NONE)) {
      noteStore().remove(noteOf("holdups", part));
    } else {
      SharedNoteCodec.write(noteStore(), noteOf("holdups", part), SharedNoteCodec.of(blockers));
    }
  }
}
