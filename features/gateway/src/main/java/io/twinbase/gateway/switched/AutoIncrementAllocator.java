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

/** Stands in for a switched table's AUTO_INCREMENT. A crash skips keys, and none is given twice. */
final class AutoIncrementAllocator {
  private static final BigDecimal AT_A_TIME = BigDecimal.valueOf(1000);
  private static final Pattern OPTION = Pattern.compile("\\n\\) ENGINE=\\w+ AUTO_INCREMENT=(\\d+)");

  private final String table;
  private final SqlBackendPool backendPool;
  private final GatewayRecoveryLog recoveryLog;
  private @Nullable BigDecimal next;
  private BigDecimal reserved = BigDecimal.ZERO;

  /** An insert, and the first key that it could make. */
  record KeyAllocation(BigDecimal first, TempTableWriteEvaluator.Result result) {}

  AutoIncrementAllocator(String table, SqlBackendPool backendPool, GatewayRecoveryLog recoveryLog) {
    this.table = table;
    this.backendPool = backendPool;
    this.recoveryLog = recoveryLog;
  }

  /** Has an insert make keys from the next on. That may also bring higher ones of its own. */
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
      recoveryLog.firstUnused(table, unused.add(AT_A_TIME));
      reserved = unused.add(AT_A_TIME);
    }
    next = unused;
    return new KeyAllocation(first, result);
  }

  /** The table's own counter has passed every key that the sync has brought it. */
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

  /** Gives back the keys that it had only reserved. */
  synchronized void releaseReservedKeys() {
    Optional.ofNullable(next).ifPresent(unused -> recoveryLog.firstUnused(table, unused));
    next = null;
    reserved = BigDecimal.ZERO;
  }
}
