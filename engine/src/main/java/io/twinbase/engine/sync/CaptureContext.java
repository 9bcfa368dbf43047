package io.twinbase.engine.sync;

import io.twinbase.engine.journal.JournalCoordinator;
import io.twinbase.engine.ledger.Ledger;
import java.util.function.Consumer;

/**
 * What an {@link ChangeCapture} uses of its session.
 *
 * @param fence writes to a store's receipt, and checks that against the ledger
 */
record CaptureContext(
    Ledger ledger,
    Scheduler scheduler,
    OpenStores stores,
    OwnWriteFilter ownWriteFilter,
    JournalCoordinator journals,
    Consumer<String> fence,
    FeedFailureHistory feedFailures) {}
