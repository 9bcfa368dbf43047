package io.twinbase.gateway.query;

import static java.util.Objects.requireNonNull;

import io.twinbase.gateway.fault.Allowance;
import io.twinbase.gateway.value.Coercions;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Rules;
import io.twinbase.gateway.value.Scalar;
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

/** One execution of a plan. The generated code calls its public methods. */
public final class Run implements DataContext {

  final Rules rules;
  private final Planner.Plan plan;
  private final List<Scalar> arguments;
  private final List<Reads> reads;
  private final Set<Stream<?>> open = new HashSet<>();
  private final Allowance allowance = new Allowance();

  Run(
      Planner.Plan plan,
      List<Scalar> arguments,
      Map<String, Source> sources,
      Predicate<String> wanted,
      Rules rules) {
    this.plan = plan;
    this.arguments = arguments;
    this.rules = rules;
    reads =
        plan.sites().stream()
            .map(
                site ->
                    new Reads(
                        this,
                        site,
                        requireNonNull(sources.get(site.table())),
                        wanted,
                        plan.holds()))
            .toList();
  }

  /** The call of one of the methods below. */
  static Expression code(String method, int number, List<Expression> operands) {
    return Expressions.call(
        Expressions.convert_(DataContext.ROOT, Run.class),
        method,
        Expressions.constant(number),
        Expressions.newArrayInit(Object.class, operands.stream().map(Expressions::box).toList()));
  }

  public @Nullable Datum call(int step, @Nullable Object[] operands) {
    return Datum.of(plan.steps().get(step).apply(scalars(operands), this), rules, null);
  }

  public @Nullable Boolean test(int step, @Nullable Object[] operands) {
    Scalar value = plan.steps().get(step).apply(scalars(operands), this);
    return value == Scalar.NULL ? null : Coercions.truth(value);
  }

  /** Calcite wants the row of one column as its value. */
  public Enumerable<@Nullable Object> fetch(int site, @Nullable Object[] operands) {
    return Linq4j.asEnumerable(
        () ->
            reads
                .get(site)
                .rows(scalars(operands))
                .<@Nullable Object>map(row -> row.length == 1 ? row[0] : row)
                .iterator());
  }

  /** What Calcite makes by itself is a boolean or a count. */
  private static List<Scalar> scalars(@Nullable Object[] operands) {
    List<Scalar> scalars = new ArrayList<>(operands.length);
    for (Object operand : operands) {
      scalars.add(
          operand instanceof Boolean truth
              ? Scalar.of(truth)
              : operand instanceof Long count ? Scalar.of(count) : Datum.scalarOf((Datum) operand));
    }
    return scalars;
  }

  Scalar argument(int number) {
    return arguments.get(number);
  }

  <T> Stream<T> closedAtTheEnd(Stream<T> stream) {
    open.add(stream);
    return stream;
  }

  void hold(long bytes) {
    allowance.hold(bytes);
  }

  /** It must be closed. */
  Stream<List<@Nullable Datum>> rows() {
    Enumerator<?> rows = plan.code().bind(this).enumerator();
    return Stream.generate(rows::moveNext)
        .takeWhile(more -> more)
        .map(
            unused ->
                rows.current() instanceof Object[] row
                    ? Stream.of(row).map(Datum.class::cast).toList()
                    : Collections.singletonList((Datum) rows.current()));
  }

  void close() {
    allowance.close();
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
