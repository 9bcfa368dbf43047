package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Flaws;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.sync.Wildcards;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that do not convert, for people. */
public final class InvalidReports {
  private static final int PAGE = 1000;

  private final Ledger ledger;
  private final List<Lane> lanes = new ArrayList<>();

  private record Lane(Mappings.State state, Side side, String store, long count) {}

  /** Of one mapping, or of all. */
  public InvalidReports(Config config, Ledger ledger, @Nullable String mapping) {
    this.ledger = ledger;
    Map<String, Mappings.State> states = ledger.mappings().all();
    for (Config.MappingSpec spec : Wildcards.known(config, ledger, Set.of()).mappings()) {
      Mappings.State state = states.get(spec.name().text());
      if (state != null && (mapping == null || mapping.equals(state.name()))) {
        Stream.of(Side.values())
            .forEach(
                side ->
                    lanes.add(
                        new Lane(
                            state,
                            side,
                            spec.place(side).store(),
                            ledger.flaws().count(state.lane(side)))));
      }
    }
  }

  /** They are read only as they are needed. */
  public Stream<InvalidReport> all() {
    return LongStream.iterate(0, offset -> offset < total(), offset -> offset + PAGE)
        .boxed()
        .flatMap(offset -> page(new Page.Range(offset, PAGE)).items().stream());
  }

  private long total() {
    return lanes.stream().mapToLong(Lane::count).sum();
  }

  public Page<InvalidReport> page(Page.Range range) {
    List<InvalidReport> items = new ArrayList<>();
    long offset = range.offset();
    for (Lane lane : lanes) {
      if (offset < lane.count()) {
        ledger
            .flaws()
            .page(lane.state().lane(lane.side()), offset, range.limit() - items.size())
            .forEach(noted -> items.add(report(lane, noted)));
      }
      offset = Math.max(0, offset - lane.count());
    }
    return new Page<>(items, total());
  }

  private static InvalidReport report(Lane lane, Flaws.Noted noted) {
    Value.Invalid value = noted.flaw().value();
    return new InvalidReport(
        lane.state().name(),
        Shown.key(lane.state().layout().key(), noted.flaw().key()),
        lane.store(),
        value.source(),
        noted.flaw().field(),
        value.raw(),
        value.reason(),
        value.blank(),
        noted.since());
  }
}
