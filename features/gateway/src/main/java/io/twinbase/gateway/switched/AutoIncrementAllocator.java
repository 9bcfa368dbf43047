package io.twinbase.gateway.switched;

import io.twinbase.core.value.Values;
import io.twinbase.gateway.sql.SqlBackendPool;
import io.twinbase.gateway.sql.TempTableWriteEvaluator;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Generates the AUTO_INCREMENT keys of a switched table. A crash may skip keys, but no key is
 * generated twice.
 */
final class AutoIncrementAllocator {
  private static final BigDecimal KEYS_PER_RESERVATION = BigDecimal.valueOf(1000);
  private static final Pattern OPTION = Pattern.compile("\\n\\) ENGINE=\\w+ AUTO_INCREMENT=(\\d+)");

  private final String table;
  private final SqlBackendPool backendPool;
  private final GatewayRecoveryLog recoveryLog;
  private @Nullable BigDecimal next;
  private BigDecimal reserved = BigDecimal.ZERO;

  /** The result of an insert, and the first key that was available to it. */
  record KeyAllocation(BigDecimal first, TempTableWriteEvaluator.Result result) {}

  AutoIncrementAllocator(String table, SqlBackendPool backendPool, GatewayRecoveryLog recoveryLog) {
    this.table = table;
    this.backendPool = backendPool;
    this.recoveryLog = recoveryLog;
  }

  /**
   * Runs an insert with the next unused key, and advances the counter past the keys of its rows.
   * The insert may also supply higher keys explicitly.
   */
  synchronized KeyAllocation allocate(
      String column, Function<BigDecimal, TempTableWriteEvaluator.Result> insert) {
    BigDecimal first = next == null ? catchUp() : next;
    TempTableWriteEvaluator.Result result = insert.apply(first);
    BigDecimal unused =
        result.rows().stream()
            .flatMap(row -> Stream.ofNullable(Values.number(row.get(column))))
            .map(BigDecimal.ONE::add)
            .reduce(first, BigDecimal::max);
    if (unused.compareTo(reserved) > 0) {
      recoveryLog.firstUnused(table, unused.add(KEYS_PER_RESERVATION));
      reserved = unused.add(KEYS_PER_RESERVATION);
    }
    next = unused;
    return new KeyAllocation(first, result);
  }

  /**
   * Advances the counter to at least the SQL table's own, which has passed every key that the sync
   * has replicated to that table.
   */
  synchronized BigDecimal catchUp() {
    BigDecimal ofTable =
        OPTION
            .matcher(backendPool.definition(table))
            .results()
            .map(found -> new BigDecimal(found.group(1)))
            .findFirst()
            .orElse(BigDecimal.ONE);
    next = ofTable.max(next == null ? recoveryLog.firstUnused(table).orElse(BigDecimal.ONE) : next);
    return next;
  }

  /** Releases the keys that were reserved but not used. */
  synchronized void releaseReservedKeys() {
    Optional.ofNullable(next).ifPresent(unused -> recoveryLog.firstUnused(table, unused));
    next = null;
    reserved = BigDecimal.ZERO;
  }
}
