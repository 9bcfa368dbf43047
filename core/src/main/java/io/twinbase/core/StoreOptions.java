package io.twinbase.core;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The options of a store, apart from its URL.
 *
 * @param scheduled whether Twinbase uses the store only at scheduled times, and leaves it alone in
 *     between
 * @param receiptSchema the schema for receipts, or null to keep them beside the records
 * @param details the store's section of the configuration, for the keys that only its connector
 *     knows
 */
public record StoreOptions(
    Capture capture,
    boolean scheduled,
    boolean keepsReceipts,
    @Nullable String receiptSchema,
    Purpose purpose,
    @Nullable ConnectorConfigNode details) {
  public static final StoreOptions DEFAULT =
      new StoreOptions(new Capture.Log(), false, true, null, null);

  public StoreOptions(
      Capture capture,
      boolean scheduled,
      boolean keepsReceipts,
      @Nullable String receiptSchema,
      @Nullable ConnectorConfigNode details) {
    this(capture, scheduled, keepsReceipts, receiptSchema, Purpose.LOOK, details);
  }

  public StoreOptions with(Purpose other) {
    return new StoreOptions(capture, scheduled, keepsReceipts, receiptSchema, other, details);
  }

  /** What a store is opened for. */
  public enum Purpose {
    /** A check or a report. */
    LOOK,
    /** A single sync, which began before the store was opened. */
    ONCE,
    RUN
  }

  /** How a store's changes are found. */
  public sealed interface Capture {
    /**
     * Returns why the changes that are found this way cannot be tied to a snapshot of the store, if
     * they cannot, in words that complete "because".
     */
    default Optional<String> whyNoSnapshots() {
      return Optional.empty();
    }

    /** Uses the store's native change capture, such as its WAL or binlog. */
    record Log() implements Capture {}

    record Triggers() implements Capture {}

    /**
     * Reads the Kafka topics that another tool fills.
     *
     * @param pattern the name of a topic, with a star in place of the table's name
     * @param client further settings of the Kafka consumer, which may include secrets
     */
    record Topics(String brokers, String pattern, Map<String, String> client) implements Capture {
      @Override
      public Optional<String> whyNoSnapshots() {
        return Optional.of("its changes come from topics, which may be behind any snapshot");
      }

      @Override
      public String toString() {
        return pattern;
      }
    }

    /**
     * Polls a column whose value grows with every change.
     *
     * @param overlap how long after its timestamp a change may still become visible
     * @param scanEvery the minimum time between two key-only scans for deletes
     */
    record Poll(String column, Duration overlap, Duration scanEvery) implements Capture {
      @Override
      public Optional<String> whyNoSnapshots() {
        return Optional.of("it is polled, and polling does not see every change of a transaction");
      }
    }
  }
}
