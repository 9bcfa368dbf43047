package io.twinbase.gateway.query;

import static java.util.Objects.requireNonNull;

import io.twinbase.gateway.fault.QueryMemoryReservation;
import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlComparisonRules;
import io.twinbase.gateway.value.MySqlTypeCoercions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.calcite.DataContext;
import org.apache.calcite.adapter.java.JavaTypeFactory;
import org.apache.calcite.linq4j.Enumerable;
import org.apache.calcite.linq4j.Enumerator;
import org.apache.calcite.linq4j.Linq4j;
import org.apache.calcite.linq4j.QueryProvider;
import org.apache.calcite.linq4j.tree.Expression;
import org.apache.calcite.linq4j.tree.Expressions;
import org.apache.calcite.schema.SchemaPlus;
import org.jspecify.annotations.Nullable;

/** Holds the state of one execution of a plan. The generated code calls the public methods. */
public final class QueryExecutionContext implements DataContext {

  final MySqlComparisonRules rules;
  private final CalciteQueryPlanner.Plan plan;
  private final List<GatewayExpressionOperand> arguments;
  private final List<TableScanReader> scanReaders;
  private final Set<Stream<?>> open = new HashSet<>();
  private final QueryMemoryReservation reservation = new QueryMemoryReservation();

  QueryExecutionContext(
      CalciteQueryPlanner.Plan plan,
      List<GatewayExpressionOperand> arguments,
      Map<String, QueryRowSource> sources,
      Predicate<String> wanted,
      MySqlComparisonRules rules) {
    this.plan = plan;
    this.arguments = arguments;
    this.rules = rules;
    scanReaders =
        plan.scans().stream()
            .map(
                site ->
                    new TableScanReader(
                        this,
                        site,
                        requireNonNull(sources.get(site.table())),
                        wanted,
                        plan.buffersRows()))
            .toList();
  }

  /** Generates the code that calls {@link #call}, {@link #test} or {@link #fetch}. */
  static Expression code(String method, int number, List<Expression> operands) {
    return Expressions.call(
        Expressions.convert_(DataContext.ROOT, QueryExecutionContext.class),
        method,
        Expressions.constant(number),
        Expressions.newArrayInit(Object.class, operands.stream().map(Expressions::box).toList()));
  }

  public @Nullable CalciteValueWrapper call(int step, @Nullable Object[] operands) {
    return CalciteValueWrapper.of(
        plan.operators().get(step).apply(scalars(operands), this), rules, null);
  }

  public @Nullable Boolean test(int step, @Nullable Object[] operands) {
    GatewayExpressionOperand value = plan.operators().get(step).apply(scalars(operands), this);
    return value == GatewayExpressionOperand.NULL ? null : MySqlTypeCoercions.truth(value);
  }

  /** Reads a table for the plan. Calcite expects a row with one column as a bare value. */
  public Enumerable<@Nullable Object> fetch(int site, @Nullable Object[] operands) {
    return Linq4j.asEnumerable(
        () ->
            scanReaders
                .get(site)
                .rows(scalars(operands))
                .<@Nullable Object>map(row -> row.length == 1 ? row[0] : row)
                .iterator());
  }

  /**
   * Converts operands to MySQL values. The only values that Calcite creates itself are booleans and
   * counts.
   */
  private static List<GatewayExpressionOperand> scalars(@Nullable Object[] operands) {
    List<GatewayExpressionOperand> scalars = new ArrayList<>(operands.length);
    for (Object operand : operands) {
      scalars.add(
          operand instanceof Boolean truth
              ? GatewayExpressionOperand.of(truth)
              : operand instanceof Long count
                  ? GatewayExpressionOperand.of(count)
                  : CalciteValueWrapper.scalarOf((CalciteValueWrapper) operand));
    }
    return scalars;
  }

  GatewayExpressionOperand argument(int number) {
    return arguments.get(number);
  }

  <T> Stream<T> registerForClose(Stream<T> stream) {
    open.add(stream);
    return stream;
  }

  void reserveMemory(long bytes) {
    reservation.reserve(bytes);
  }

  /** Runs the plan and streams its rows. The caller must close this context afterwards. */
  Stream<List<@Nullable CalciteValueWrapper>> rows() {
    Enumerator<?> rows = plan.code().bind(this).enumerator();
    return Stream.generate(rows::moveNext)
        .takeWhile(more -> more)
        .map(
            unused ->
                rows.current() instanceof Object[] row
                    ? Stream.of(row).map(CalciteValueWrapper.class::cast).toList()
                    : Collections.singletonList((CalciteValueWrapper) rows.current()));
  }

  void close() {
    reservation.close();
    open.forEach(Stream::close);
  }

  @Override
  public @Nullable SchemaPlus getRootSchema() {
    return null;
  }

  @Override
  public JavaTypeFactory getTypeFactory() {
    throw new IllegalStateException("No plan needs types as it runs");
  }

  @Override
  public QueryProvider getQueryProvider() {
    return Linq4j.DEFAULT_PROVIDER;
  }

  @Override
  public @Nullable Object get(String name) {
    return null;
  }
}
