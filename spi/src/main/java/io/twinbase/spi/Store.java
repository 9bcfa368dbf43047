package io.twinbase.spi;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A database. One thread uses it at a time, and it starts no retry of its own. Any call may throw a
 * {@link Problem}, after which the store is only closed.
 */
public sealed interface Store extends AutoCloseable permits TableStore, DocumentStore {
  /** The names of the user's tables or collections, sorted. */
  List<String> names();

  /**
   * What holds records but cannot be synced, and so is not among the {@link #names}. Each name has
   * its kind, in words that complete "it is", such as "a view".
   */
  default Map<String, String> unsupported() {
    return Map.of();
  }

  /** What the engine may assume of this store. This does not ask the store. */
  default StorePolicy policy() {
    return StorePolicy.DEFAULT;
  }

  /** The store's own clock, by which its feed tells the time. */
  Instant now();

  /** Every setting or privilege that stands in the way of a use. Changes nothing. */
  List<Problem> check(StoreUsage usage);

  /**
   * Installs what capture needs and opens a feed. Without a position, it announces all that is
   * committed after this call.
   */
  ChangeFeed watch(List<Dataset> datasets, @Nullable String position);

  /** Removes what {@link #watch} has installed, and names each thing that it removed. */
  default List<String> unwatch() {
    return List.of();
  }

  /** How many bytes of log the store keeps for this sync alone, if it does. */
  default OptionalLong retainedBytes() {
    return OptionalLong.empty();
  }

  /** Whether any sync of this name has installed capture here. Changes nothing. */
  default boolean hasCapture() {
    return false;
  }

  /**
   * Whether any sync of this name has a receipt here. Unlike {@link #fence}, it changes nothing.
   */
  default boolean hasReceipt() {
    return false;
  }

  /** Removes this writer's receipt, and with the last one their home. Names what it removed. */
  List<String> removeReceipt();

  /**
   * Shuts out every earlier writer of this name, and only then reads the last receipt: no write
   * that the receipt does not show can land afterwards. Must come before the first transaction.
   */
  BatchReceipt fence();

  /**
   * For a process that takes over from another, which may only be asleep. Ends the connections with
   * which that holds locks or the log, and lets the next do the same to this one. It only saves
   * waiting; {@link #fence} keeps the data safe.
   */
  default void endPreviousLeaderSessions() {}

  /** Lists keys in the store's own order, taking no locks. */
  KeyScan scan(Dataset dataset, @Nullable Key after);

  /** Whether {@link #scan} lists integer keys from the lowest to the highest. */
  default boolean listsNumbersInOrder() {
    return false;
  }

  /** Statements of its set-up, as the database's own command line takes them. */
  default String script(List<String> statements) {
    return statements.stream().map(statement -> statement + ";").collect(joining("\n"));
  }

  /** Roughly how many records there are. */
  long estimate(Dataset dataset);

  @Override
  void close();
}
