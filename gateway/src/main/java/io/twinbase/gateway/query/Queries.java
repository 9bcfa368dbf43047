package io.twinbase.gateway.query;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Rules;
import io.twinbase.gateway.value.Scalar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs queries over {@link Source}s, and keeps their plans. Any thread may use it. */
public final class Queries {
  private static final int MOST_PLANS = 500;
  // Calcite recurses by the operator.
  private static final int LONGEST = 20_000;

  private final Cache<Planner.Task, Planner.Plan> plans =
      CacheBuilder.newBuilder().maximumSize(MOST_PLANS).build();

  /** What a query takes from the session that it runs in. */
  public interface Session {
    String database();

    /** That of its literals. */
    Collation collation();

    Scalar evaluate(String expression);
  }

  /** Gives rows as they are made. It must be closed. */
  public Stream<List<@Nullable Datum>> run(
      Shape shape, Map<String, Source> sources, Session session) {
    Set<String> names = shape.names();
    Predicate<String> wanted =
        column -> names == null || names.contains(column.toLowerCase(Locale.ROOT));
    Run run =
        new Run(
            plan(shape, sources, session.database()),
            shape.arguments().stream()
                .map(
                    argument ->
                        argument instanceof Shape.Asked asked
                            ? session.evaluate(asked.expression())
                            : ((Shape.Given) argument).value())
                .toList(),
            sources,
            wanted,
            Rules.of(
                session.collation(),
                sources.values().stream().flatMap(source -> source.collations(wanted)).toList()));
    try {
      return run.rows().onClose(run::close);
    } catch (RuntimeException e) {
      run.close();
      throw e;
    }
  }

  private Planner.Plan plan(Shape shape, Map<String, Source> sources, String database) {
    if (shape.text().length() > LONGEST) {
      throw SqlFault.unsupported(
          "a query of more than " + LONGEST + " characters, without its values,");
    }
    Planner.Task task =
        new Planner.Task(
            shape.text(),
            database,
            sources.entrySet().stream()
                .collect(
                    Collectors.toMap(Map.Entry::getKey, source -> source.getValue().columns())));
    Planner.Plan known = plans.getIfPresent(task);
    try {
      Planner.Plan plan = known == null ? new Planner().plan(task) : known;
      plans.put(task, plan);
      return plan;
    } catch (SqlFault refusal) {
      throw refusal;
    } catch (RuntimeException | AssertionError | StackOverflowError e) {
      Throwable cause =
          Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
              .reduce(e, (outer, inner) -> inner);
      throw SqlFault.unsupported(
          "a query that Calcite cannot plan ("
              + cause.toString().lines().findFirst().orElse("").replaceFirst("^[\\w.$]+: ", "")
              + ")");
    }
  }
}
