package io.twinbase.cluster;

import io.twinbase.ledger.PartitionBarriers;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.ledger.PostgresLedgerServer;
import java.util.List;

/** What a session does: the whole sync, or its part of one that is shared out. */
public sealed interface SessionRole {

  PartitionKeyFilter keyFilter();

  /** Whether an earlier process may still be there, asleep, holding locks in the stores. */
  default boolean succeeds() {
    return true;
  }

  /** It follows the feeds and reconciles every record. */
  record Standalone(boolean succeeds) implements SessionRole {

    @Override
    public PartitionKeyFilter keyFilter() {
      return PartitionKeyFilter.ALL;
    }
  }

  /** It follows the feeds, and tells each partition which of its records have changed. */
  record Relay(PostgresLedgerServer.Split split, PartitionBarriers barriers, MessageSender sender)
      implements SessionRole {
    @Override
    public PartitionKeyFilter keyFilter() {
      return PartitionKeyFilter.NONE;
    }
  }

  /** It reconciles its share of the records, and hears of changes from the relay. */
  record Partition(
      PartitionKeyFilter keyFilter, long era, PartitionBarriers barriers, MessageReceiver receiver)
      implements SessionRole {}

  /** Carries letters from the relay, in order for each partition. */
  interface MessageSender {
    /** It does not wait. */
    void send(int partition, String letter);

    /** How many letters have been sent and are not yet safe. */
    int unconfirmed();
  }

  /** One partition's letters. Their offsets ascend. */
  interface MessageReceiver {
    /**
     * Forgets what has arrived, and starts again at an offset, or at the oldest letter if that one
     * is gone.
     */
    void seek(long offset, Runnable onArrival);

    /** Removes and returns what has arrived. */
    List<ReceivedMessage> take();

    /** All before this offset is in the ledger. */
    void acknowledge(long offset);
  }

  record ReceivedMessage(long offset, String letter) {}
}
