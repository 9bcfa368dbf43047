package io.twinbase.gateway.query;

import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Functions;
import io.twinbase.gateway.value.Scalar;
import io.twinbase.spi.Query;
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
 * The reads of one {@link Fetch} in one run. Where it is asked again for each row of another table,
 * it looks those up at first, and then reads all once.
 */
final class Reads {
  private static final int MOST_LOOKUPS = 200;
  private static final int BYTES_OF_A_MATCH = 64;

  private final Run run;
  private final Fetch.Site site;
  private final Source source;
  private final Predicate<String> wanted;
  private final boolean held;

  /** The place of the first slot that equals another table's value, or -1. */
  private final int probe;

  private final Map<List<Scalar>, List<@Nullable Datum[]>> lookedUp = new HashMap<>();
  private @Nullable Map<Optional<Datum>, List<@Nullable Datum[]>> all;
  private boolean asked;
  private boolean hasText;
  private boolean hasOthers;

  /** {@code held} says whether the plan keeps the rows that it is given. */
  Reads(Run run, Fetch.Site site, Source source, Predicate<String> wanted, boolean held) {
    this.run = run;
    this.site = site;
    this.source = source;
    this.wanted = wanted;
    this.held = held;
    probe =
        IntStream.range(0, site.slots().size())
            .filter(
                place ->
                    site.slots().get(place).varies()
                        && site.slots().get(place).relation() == Query.Relation.AMONG)
            .findFirst()
            .orElse(-1);
  }

  /** A row that is given again makes one more of a join's, and the plan may keep those too. */
  Stream<@Nullable Datum[]> rows(List<Scalar> operands) {
    return held && asked
        ? find(operands).peek(row -> run.hold(BYTES_OF_A_MATCH + 8L * row.length))
        : find(operands);
  }

  private Stream<@Nullable Datum[]> find(List<Scalar> operands) {
    boolean first = !asked;
    asked = true;
    if (operands.contains(Scalar.NULL)) {
      return Stream.empty();
    } else if (first && probe < 0) {
      return run.closedAtTheEnd(read(operands, true, held));
    } else if (all == null
        && probe >= 0
        && (lookedUp.containsKey(operands)
            || lookedUp.size()
                < (source.isIndexed(site.slots().get(probe).column()) ? MOST_LOOKUPS : 2))) {
      return lookedUp
          .computeIfAbsent(
              operands,
              unused -> {
                try (Stream<@Nullable Datum[]> rows = read(operands, true, true)) {
                  return rows.toList();
                }
              })
          .stream();
    } else if (all == null) {
      try (Stream<@Nullable Datum[]> rows = read(operands, false, true)) {
        all =
            rows.collect(
                Collectors.groupingBy(
                    row ->
                        probe < 0
                            ? Optional.empty()
                            : Optional.ofNullable(row[site.slots().get(probe).column()])));
      }
      List<Scalar> values =
          all.keySet().stream().flatMap(Optional::stream).map(datum -> datum.scalar).toList();
      hasText = values.stream().anyMatch(Scalar.Text.class::isInstance);
      hasOthers = !values.stream().allMatch(Scalar.Text.class::isInstance);
    }
    // Text may equal a number that it does not spell, as '12abc' does 12.
    if (probe >= 0 && (operands.get(probe) instanceof Scalar.Text ? hasOthers : hasText)) {
      return all.values().stream().flatMap(List::stream);
    }
    return all
        .getOrDefault(
            probe < 0
                ? Optional.empty()
                : Optional.ofNullable(Datum.of(operands.get(probe), run.rules, null)),
            List.of())
        .stream();
  }

  private Stream<@Nullable Datum[]> read(List<Scalar> operands, boolean withVarying, boolean kept) {
    List<Source.Bound> bounds =
        IntStream.range(0, operands.size())
            .filter(place -> withVarying || !site.slots().get(place).varies())
            .mapToObj(
                place ->
                    new Source.Bound(
                        site.slots().get(place).column(),
                        site.slots().get(place).relation(),
                        Functions.flat(List.of(operands.get(place)))))
            .toList();
    return source
        .read(bounds, wanted)
        .map(
            line -> {
              run.hold(kept ? line.weight() : 0);
              return line.values().stream()
                  .map(value -> Datum.of(value, run.rules, line.origin()))
                  .toArray(Datum[]::new);
            });
  }
}
