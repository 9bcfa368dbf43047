package io.twinbase.engine;

import io.twinbase.cluster.SessionRole;
import io.twinbase.config.Config;
import io.twinbase.engine.report.SyncBlockers;
import io.twinbase.ledger.PostgresLedgerServer;
import java.util.List;
import java.util.Optional;

/**
 * A part of a sync, while this process has its lock.
 *
 * @param part a partition, or {@link PostgresLedgerServer#MAIN}
 */
record HeldLease(LedgerWorkspace workspace, LedgerWorkspace.Lock lock, int part, SessionRole role)
    implements AutoCloseable {
  private static final String RELAY = "relay";

  static HeldLease whole(LedgerWorkspace workspace, LedgerWorkspace.Lock lock) {
    return new HeldLease(
        workspace,
        lock,
        PostgresLedgerServer.MAIN,
        new SessionRole.Standalone(workspace instanceof PostgresLedgerWorkspace));
  }

  RequestMailbox mailbox() {
    return new RequestMailbox(workspace.noteStore(), part);
  }

  SyncBlockers blockers() {
    return workspace.blockers(part);
  }

  void blockers(SyncBlockers blockers) {
    workspace.blockers(part, blockers);
  }

  /** Each partition has its own receipt and fence in every store. */
  Config writer(Config config) {
    return part == PostgresLedgerServer.MAIN ? config : writer(config, part);
  }

  static Config writer(Config config, int partition) {
    return config.named(config.name() + "." + partition);
  }

  /**
   * Its session has started. For the relay, that means that the tables are made and the feeds are
   * open.
   */
  void started(Config config) {
    if (role instanceof SessionRole.Relay) {
      SharedNoteCodec.write(workspace.noteStore(), RELAY, termsOf(config));
    }
  }

  /** Whether it is a partition, and the relay has yet to start on the same mappings. */
  boolean isAheadOfRelay(Config config) {
    return role instanceof SessionRole.Partition
        && !SharedNoteCodec.read(workspace.noteStore(), RELAY).equals(Optional.of(termsOf(config)));
  }

  private static List<String> termsOf(Config config) {
    return config.mappings().stream()
        .map(spec -> spec.name().text() + " " + spec.signature())
        .sorted()
        .toList();
  }

  @Override
  public void close() {
    lock.close();
  }
}
