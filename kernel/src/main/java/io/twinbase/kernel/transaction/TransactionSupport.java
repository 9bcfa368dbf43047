package io.twinbase.kernel.transaction;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.spi.MultiCollectionStore;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.Optional;

/** Decides between which stores a source transaction can be applied whole. */
public final class TransactionSupport {
  /** The reason in a split ledger, in words that complete "because". */
  public static final String PARTITIONED = "the records are divided among partitions";

  private TransactionSupport() {}

  /** Returns what rules whole transactions out, if anything, in words that complete "because". */
  public static Optional<String> obstacle(
      String sourceName, Store source, String targetName, Store target) {
    Optional<String> inSource =
        source instanceof SnapshotCapableStore snapshots
            ? snapshots.whyNoSnapshots().map(why -> " cannot be read from one snapshot: " + why)
            : Optional.of(" has no snapshots that span several records");
    return inSource
        .map(why -> "store " + sourceName + why)
        .or(
            () ->
                target instanceof TableStore || target instanceof MultiCollectionStore
                    ? Optional.empty()
                    : Optional.of("store " + targetName + " commits one record at a time"));
  }

  /** Like {@link #obstacle(String, Store, String, Store)}, for the edits that one side sends. */
  public static Optional<String> obstacle(MappingSide source) {
    MappingSide target = source.opposite();
    return obstacle(
        source.store(), source.endpoint().store(), target.store(), target.endpoint().store());
  }
}
