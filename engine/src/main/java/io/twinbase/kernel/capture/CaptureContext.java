package io.twinbase.kernel.capture;

import io.twinbase.journal.JournalCoordinator;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.FeedFailureHistory;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import java.util.function.Consumer;

/**
 * What an {@link ChangeCapture} uses of its session.
 *
 * @param fence writes to a store's receipt, and checks that against the ledger
 */
public record CaptureContext(
    Ledger ledger,
    Scheduler scheduler,
    OpenStores stores,
    OwnWriteFilter ownWriteFilter,
    JournalCoordinator journals,
    Consumer<String> fence,
    FeedFailureHistory feedFailures) {}
