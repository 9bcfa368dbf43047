package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Value;
import io.twinbase.engine.plan.WildcardExpander;
import io.twinbase.ledger.InvalidValueTable;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the ledger's list of values that do not convert, as reports for users. */
public final class InvalidValueReportReader {
  private static final int PAGE = 1000;

  private final Ledger ledger;
  private final List<InvalidValueSource> sides = new ArrayList<>();

  private record InvalidValueSource(
      MappingStateTable.State state, Side side, String store, long count) {}

  /** Reads the invalid values of one mapping, or of all mappings if {@code mapping} is null. */
  public InvalidValueReportReader(Config config, Ledger ledger, @Nullable String mapping) {
    this.ledger = ledger;
    Map<String, MappingStateTable.State> states = ledger.mappings().all();
    for (Config.MappingSpec spec : WildcardExpander.known(config, ledger, Set.of()).mappings()) {
      MappingStateTable.State state = states.get(spec.name().text());
      if (state != null && (mapping == null || mapping.equals(state.name()))) {
        Stream.of(Side.values())
            .forEach(
                side ->
                    sides.add(
                        new InvalidValueSource(
                            state,
                            side,
                            spec.place(side).store(),
                            ledger.invalidValues().count(state.sideId(side)))));
      }
    }
  }

  /** Streams all invalid values, and reads them lazily a page at a time. */
  public Stream<InvalidValueReport> all() {
    return LongStream.iterate(0, offset -> offset < total(), offset -> offset + PAGE)
        .boxed()
        .flatMap(offset -> page(new Page.Range(offset, PAGE)).items().stream());
  }

  private long total() {
    return sides.stream().mapToLong(InvalidValueSource::count).sum();
  }

  public Page<InvalidValueReport> page(Page.Range range) {
    List<InvalidValueReport> items = new ArrayList<>();
    long offset = range.offset();
    for (InvalidValueSource source : sides) {
      if (offset < source.count()) {
        ledger
            .invalidValues()
            .page(source.state().sideId(source.side()), offset, range.limit() - items.size())
            .forEach(logged -> items.add(report(source, logged)));
      }
      offset = Math.max(0, offset - source.count());
    }
    return new Page<>(items, total());
  }

  private static InvalidValueReport report(
      InvalidValueSource source, InvalidValueTable.LoggedInvalidValue logged) {
    Value.Invalid value = logged.invalidValue().value();
    return new InvalidValueReport(
        source.state().name(),
        DisplayValueConverter.key(source.state().layout().key(), logged.invalidValue().key()),
        source.store(),
        value.source(),
        logged.invalidValue().field(),
        value.raw(),
        value.reason(),
        value.blank(),
        logged.since());
  }
}
