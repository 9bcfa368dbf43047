package io.twinbase.gateway.query;

import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlFunctionRegistry;
import io.twinbase.spi.GatewayDocumentQuery;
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
 * Reads the rows of one {@link TableScanNode} during one execution. A join calls it once for each
 * row of another table. It then looks up the first values one by one, and after that reads the
 * table once into a hash table.
 */
final class TableScanReader {
  private static final int MAX_LOOKUPS = 200;
  private static final int BYTES_OF_A_MATCH = 64;

  private final QueryExecutionContext execution;
  private final TableScanNode.ScanDescriptor site;
  private final QueryRowSource source;
  private final Predicate<String> wanted;
  private final boolean held;

  /** The index of the first slot that must equal a value from another table, or -1. */
  private final int probe;

  private final Map<List<GatewayExpressionOperand>, List<@Nullable CalciteValueWrapper[]>>
      lookedUp = new HashMap<>();
  private @Nullable Map<Optional<CalciteValueWrapper>, List<@Nullable CalciteValueWrapper[]>> all;
  private boolean calledBefore;
  private boolean hasText;
  private boolean hasOthers;

  /** {@code held} is true if the plan keeps the rows that it receives in memory. */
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
                        && site.slots().get(place).relation()
                            == GatewayDocumentQuery.Relation.AMONG)
            .findFirst()
            .orElse(-1);
  }

  /**
   * Returns the rows for the given operands. On a repeated call, each row becomes one more row of a
   * join. The plan may keep those rows too, so memory is reserved for them.
   */
  Stream<@Nullable CalciteValueWrapper[]> rows(List<GatewayExpressionOperand> operands) {
    return held && calledBefore
        ? find(operands).peek(row -> execution.reserveMemory(BYTES_OF_A_MATCH + 8L * row.length))
        : find(operands);
  }

  private Stream<@Nullable CalciteValueWrapper[]> find(List<GatewayExpressionOperand> operands) {
    boolean first = !calledBefore;
    calledBefore = true;
    if (operands.contains(GatewayExpressionOperand.NULL)) {
      return Stream.empty();
    } else if (first && probe < 0) {
      return execution.registerForClose(read(operands, true, held));
    } else if (all == null
        && probe >= 0
        && (lookedUp.containsKey(operands)
            || lookedUp.size()
                < (source.isIndexed(site.slots().get(probe).column()) ? MAX_LOOKUPS : 2))) {
      return lookedUp
          .computeIfAbsent(
              operands,
              unused -> {
                try (Stream<@Nullable CalciteValueWrapper[]> rows = read(operands, true, true)) {
                  return rows.toList();
                }
              })
          .stream();
    } else if (all == null) {
      try (Stream<@Nullable CalciteValueWrapper[]> rows = read(operands, false, true)) {
        all =
            rows.collect(
                Collectors.groupingBy(
                    row ->
                        probe < 0
                            ? Optional.empty()
                            : Optional.ofNullable(row[site.slots().get(probe).column()])));
      }
      List<GatewayExpressionOperand> values =
          all.keySet().stream().flatMap(Optional::stream).map(datum -> datum.scalar).toList();
      hasText = values.stream().anyMatch(GatewayExpressionOperand.Text.class::isInstance);
      hasOthers = !values.stream().allMatch(GatewayExpressionOperand.Text.class::isInstance);
    }
    // A hash lookup cannot compare text with numbers, because '12abc' equals 12 in MySQL.
    if (probe >= 0
        && (operands.get(probe) instanceof GatewayExpressionOperand.Text ? hasOthers : hasText)) {
      return all.values().stream().flatMap(List::stream);
    }
    return all
        .getOrDefault(
            probe < 0
                ? Optional.empty()
                : Optional.ofNullable(
                    CalciteValueWrapper.of(operands.get(probe), execution.rules, null)),
            List.of())
        .stream();
  }

  private Stream<@Nullable CalciteValueWrapper[]> read(
      List<GatewayExpressionOperand> operands, boolean withVarying, boolean kept) {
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
            sourceRow -> {
              execution.reserveMemory(kept ? sourceRow.weight() : 0);
              return sourceRow.values().stream()
                  .map(value -> CalciteValueWrapper.of(value, execution.rules, sourceRow.origin()))
                  .toArray(CalciteValueWrapper[]::new);
            });
  }
}
