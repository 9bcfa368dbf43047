package io.twinbase.engine;

import io.twinbase.config.Config;
import io.twinbase.config.ConfigToken;
import io.twinbase.core.Problem;
import io.twinbase.engine.plan.PartitioningCheck;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;

/** What can be done to a sync's ledger as a whole, while nothing works on it. */
public final class LedgerAdmin {
  /** Each has up to three connections to the ledger, and its own to every store. */
  public static final int MOST_PARTITIONS = 256;

  private final Config config;
  private final OpenStores.Opener opener;
  private final LedgerWorkspace workspace;

  LedgerAdmin(Config config, OpenStores.Opener opener, LedgerWorkspace workspace) {
    this.opener = opener;
    this.config = config;
    this.workspace = workspace;
  }

  /** Brings it to where the configuration says, from a folder or a URL. */
  public void moveFrom(String place) {
    Config old = config.withLedger(new ConfigToken(place, "--from", 1));
    if (old.isSameSync(config)) {
      throw Problem.setup(
          "The ledger would move from where it is to go.",
          "Have 'ledger' name the new place, and --from the old one.");
    }
    LedgerMover.move(LedgerWorkspace.of(old), workspace);
  }

  /** Shares its records out among partitions, or with none makes it whole again. */
  public void split(int partitions) {
    if (partitions < 0 || partitions > MOST_PARTITIONS) {
      throw Problem.setup(
          "A ledger cannot have " + partitions + " partitions.",
          "Give a number up to " + MOST_PARTITIONS + ", or 0 for a whole one.");
    }
    PostgresLedgerWorkspace shared = inPostgres();
    LedgerMover.requireNotMoved(config, workspace);
    if (partitions > 0) {
      PartitioningCheck.require(config);
    }
    if (partitions > 0 && shared.partitions() == 0) {
      try (OpenStores stores = new OpenStores(config, opener);
          Ledger ledger = workspace.view()) {
        PartitioningCheck.require(config, stores, ledger);
      }
    }
    shared.split(partitions);
  }

  /** How many partitions it has. Throws a {@link Problem} if it has none. */
  public int requireSplit() {
    int partitions = inPostgres().partitions();
    if (partitions == 0) {
      throw Problem.setup(
          "The ledger of " + config.name() + " is not split.",
          "Run 'twinbase ledger split N', with the number of the topic's partitions.");
    }
    return partitions;
  }

  PostgresLedgerWorkspace inPostgres() {
    if (workspace instanceof PostgresLedgerWorkspace shared) {
      return shared;
    }
    throw Problem.setup(
        "A ledger in a folder cannot be shared out.",
        "Give 'ledger' the URL of a PostgreSQL database.");
  }
}
