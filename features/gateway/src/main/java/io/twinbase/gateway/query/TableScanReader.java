package io.twinbase.gateway.query;

import io.twinbase.gateway.value.CalciteValue;
import io.twinbase.gateway.value.MySqlFunctionRegistry;
import io.twinbase.gateway.value.MySqlValue;
import io.twinbase.spi.DocumentQuery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reads of one {@link TableScanNode} in one run. Where it is asked again for each row of
 * another table, it looks those up at first, and then reads all once.
 */
final class TableScanReader {
  private static final int MOST_LOOKUPS = 200;
  private static final int BYTES_OF_A_MATCH = 64;

  private final QueryExecutionContext execution;
  private final TableScanNode.ScanDescriptor site;
  private final QueryRowSource source;
  private final Predicate<String> wanted;
  private final boolean held;

  /** The place of the first slot that equals another table's value, or -1. */
  private final int probe;

  private final Map<List<MySqlValue>, List<@Nullable CalciteValue[]>> lookedUp = new HashMap<>();
  private @Nullable Map<Optional<CalciteValue>, List<@Nullable CalciteValue[]>> all;
  private boolean asked;
  private boolean hasText;
  private boolean hasOthers;

  /** {@code held} says whether the plan keeps the rows that it is given. */
  TableScanReader(
      QueryExecutionContext execution,
      TableScanNode.ScanDescriptor site,
      QueryRowSource source,
      Predicate<String> wanted,
      boolean held) {
    this.execution = execution;
    this.site = site;
    this.source = source;
    this.wanted = wanted;
    this.held = held;
    probe =
        IntStream.range(0, site.slots().size())
            .filter(
                place ->
                    site.slots().get(place).varies()
                        && site.slots().get(place).relation() == DocumentQuery.Relation.AMONG)
            .findFirst()
            .orElse(-1);
  }

  /** A row that is given again makes one more of a join's, and the plan may keep those too. */
  Stream<@Nullable CalciteValue[]> rows(List<MySqlValue> operands) {
    return held && asked
        ? find(operands).peek(row -> execution.reserveMemory(BYTES_OF_A_MATCH + 8L * row.length))
        : find(operands);
  }

  private Stream<@Nullable CalciteValue[]> find(List<MySqlValue> operands) {
    boolean first = !asked;
    asked = true;
    if (operands.contains(MySqlValue.NULL)) {
      return Stream.empty();
    } else if (first && probe < 0) {
      return execution.registerForClose(read(operands, true, held));
    } else if (all == null
        && probe >= 0
        && (lookedUp.containsKey(operands)
            || lookedUp.size()
                < (source.isIndexed(site.slots().get(probe).column()) ? MOST_LOOKUPS : 2))) {
      return lookedUp
          .computeIfAbsent(
              operands,
              unused -> {
                try (Stream<@Nullable CalciteValue[]> rows = read(operands, true, true)) {
                  return rows.toList();
                }
              })
          .stream();
    } else if (all == null) {
      try (Stream<@Nullable CalciteValue[]> rows = read(operands, false, true)) {
        all =
            rows.collect(
                Collectors.groupingBy(
                    row ->
                        probe < 0
                            ? Optional.empty()
                            : Optional.ofNullable(row[site.slots().get(probe).column()])));
      }
      List<MySqlValue> values =
          all.keySet().stream().flatMap(Optional::stream).map(datum -> datum.scalar).toList();
      hasText = values.stream().anyMatch(MySqlValue.Text.class::isInstance);
      hasOthers = !values.stream().allMatch(MySqlValue.Text.class::isInstance);
    }
    // Text may equal a number that it does not spell, as '12abc' does 12.
    if (probe >= 0 && (operands.get(probe) instanceof MySqlValue.Text ? hasOthers : hasText)) {
      return all.values().stream().flatMap(List::stream);
    }
    return all
        .getOrDefault(
            probe < 0
                ? Optional.empty()
                : Optional.ofNullable(CalciteValue.of(operands.get(probe), execution.rules, null)),
            List.of())
        .stream();
  }

  private Stream<@Nullable CalciteValue[]> read(
      List<MySqlValue> operands, boolean withVarying, boolean kept) {
    List<QueryRowSource.ColumnBound> bounds =
        IntStream.range(0, operands.size())
            .filter(place -> withVarying || !site.slots().get(place).varies())
            .mapToObj(
                place ->
                    new QueryRowSource.ColumnBound(
                        site.slots().get(place).column(),
                        site.slots().get(place).relation(),
                        MySqlFunctionRegistry.flat(List.of(operands.get(place)))))
            .toList();
    return source
        .read(bounds, wanted)
        .map(
            line -> {
              execution.reserveMemory(kept ? line.weight() : 0);
              return line.values().stream()
                  .map(value -> CalciteValue.of(value, execution.rules, line.origin()))
                  .toArray(CalciteValue[]::new);
            });
  }
}
