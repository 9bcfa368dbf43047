package io.twinbase.gateway.switched;

import io.twinbase.core.value.Values;
import io.twinbase.gateway.sql.Front;
import io.twinbase.gateway.sql.Rehearsals;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stands in for a switched table's AUTO_INCREMENT. A crash skips keys, and none is given twice. */
final class Counter {
  private static final BigDecimal AT_A_TIME = BigDecimal.valueOf(1000);
  private static final Pattern OPTION = Pattern.compile("\\n\\) ENGINE=\\w+ AUTO_INCREMENT=(\\d+)");

  private final String table;
  private final Front front;
  private final Memory memory;
  private @Nullable BigDecimal next;
  private BigDecimal reserved = BigDecimal.ZERO;

  /** An insert, and the first key that it could make. */
  record Loan(BigDecimal first, Rehearsals.Result result) {}

  Counter(String table, Front front, Memory memory) {
    this.table = table;
    this.front = front;
    this.memory = memory;
  }

  /** Has an insert make keys from the next on. That may also bring higher ones of its own. */
  synchronized Loan lend(String column, Function<BigDecimal, Rehearsals.Result> insert) {
    BigDecimal first = next == null ? catchUp() : next;
    Rehearsals.Result result = insert.apply(first);
    BigDecimal unused =
        result.rows().stream()
            .flatMap(row -> Stream.ofNullable(Values.number(row.get(column))))
            .map(BigDecimal.ONE::add)
            .reduce(first, BigDecimal::max);
    if (unused.compareTo(reserved) > 0) {
      memory.firstUnused(table, unused.add(AT_A_TIME));
      reserved = unused.add(AT_A_TIME);
    }
    next = unused;
    return new Loan(first, result);
  }

  /** The table's own counter has passed every key that the sync has brought it. */
  synchronized BigDecimal catchUp() {
    BigDecimal ofTable =
        OPTION
            .matcher(front.definition(table))
            .results()
            .map(found -> new BigDecimal(found.group(1)))
            .findFirst()
            .orElse(BigDecimal.ONE);
    next = ofTable.max(next == null ? memory.firstUnused(table).orElse(BigDecimal.ONE) : next);
    return next;
  }

  /** Gives back the keys that it had only reserved. */
  synchronized void rest() {
    Optional.ofNullable(next).ifPresent(unused -> memory.firstUnused(table, unused));
    next = null;
    reserved = BigDecimal.ZERO;
  }
}
