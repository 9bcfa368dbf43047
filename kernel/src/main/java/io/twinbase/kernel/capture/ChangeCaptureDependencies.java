package io.twinbase.kernel.capture;

import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.FeedFailureHistory;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.Ledger;
import java.util.List;
import java.util.function.Consumer;

/**
 * Holds the parts of a session that a {@link ChangeCapture} uses.
 *
 * @param fence writes to a store's receipt, and checks the receipt against the ledger
 */
public record ChangeCaptureDependencies(
    Ledger ledger,
    Scheduler scheduler,
    OpenStores stores,
    OwnWriteRereadSkipper ownWrites,
    TransactionFlows flows,
    List<CheckpointParticipant> participants,
    Consumer<String> fence,
    FeedFailureHistory feedFailures) {}
