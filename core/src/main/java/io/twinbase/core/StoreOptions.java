package io.twinbase.core;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a store is to be used, beside where it is.
 *
 * @param scheduled whether it is worked on only at set times, and should be left alone between them
 * @param receiptSchema where its receipts lie, if not beside the records
 * @param details its entry in the configuration, for the keys that only its connector knows
 */
public record StoreOptions(
    Capture capture,
    boolean scheduled,
    boolean keepsReceipts,
    @Nullable String receiptSchema,
    Purpose purpose,
    @Nullable ConnectorSetting details) {
  public static final StoreOptions DEFAULT =
      new StoreOptions(new Capture.Log(), false, true, null, null);

  public StoreOptions(
      Capture capture,
      boolean scheduled,
      boolean keepsReceipts,
      @Nullable String receiptSchema,
      @Nullable ConnectorSetting details) {
    this(capture, scheduled, keepsReceipts, receiptSchema, Purpose.LOOK, details);
  }

  public StoreOptions with(Purpose other) {
    return new StoreOptions(capture, scheduled, keepsReceipts, receiptSchema, other, details);
  }

  /** What a store is opened for. */
  public enum Purpose {
    /** A check or a report. */
    LOOK,
    /** One sync, which began before the store was opened. */
    ONCE,
    RUN
  }

  /** How a store's changes are found. */
  public sealed interface Capture {
    /** The store's own way. */
    record Log() implements Capture {}

    record Triggers() implements Capture {}

    /**
     * By the Kafka topics that another tool fills.
     *
     * @param pattern a topic's name, with a star for the table's
     * @param client more settings of Kafka's consumer, which may be secrets
     */
    record Topics(String brokers, String pattern, Map<String, String> client) implements Capture {
      @Override
      public String toString() {
        return pattern;
      }
    }

    /**
     * By a column that grows with every change.
     *
     * @param overlap how long after it was stamped a change may become visible
     * @param scanEvery the least time between two looks for deletes
     */
    record Poll(String column, Duration overlap, Duration scanEvery) implements Capture {}
  }
}
