package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.engine.plan.WildcardExpander;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.ParkedRecordInfo;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the ledger's parked records as reports for users. */
public final class ParkedReportReader {
  private final Ledger ledger;
  private final List<Parked> parked = new ArrayList<>();

  private record Parked(MappingStateTable.State state, String store, ParkedRecordInfo held) {}

  /** Reads the parked records of one mapping, or of all mappings if {@code mapping} is null. */
  public ParkedReportReader(Config config, Ledger ledger, @Nullable String mapping) {
    this.ledger = ledger;
    Map<String, MappingStateTable.State> states = ledger.mappings().all();
    for (Config.MappingSpec spec : WildcardExpander.known(config, ledger, Set.of()).mappings()) {
      MappingStateTable.State state = states.get(spec.name().text());
      if (state != null && (mapping == null || mapping.equals(state.name()))) {
        for (Side side : Side.values()) {
          String store = spec.place(side).store();
          ledger
              .dirtyKeys()
              .unreadable(state.sideId(side))
              .forEach(record -> parked.add(new Parked(state, store, record)));
          ledger
              .pendingWrites()
              .parked(state.sideId(side))
              .forEach(record -> parked.add(new Parked(state, store, record)));
        }
      }
    }
  }

  /** Streams all parked records, and reads the content of each one lazily. */
  public Stream<ParkedReport> all() {
    return parked.stream().map(this::report);
  }

  public Page<ParkedReport> page(Page.Range range) {
    long before = ledger.records().bytesHandled();
    return new Page<>(
        range.of(parked).stream()
            .takeWhile(
                unused -> ledger.records().bytesHandled() - before < ReadSizeLimiter.BATCH_BYTES)
            .map(this::report)
            .toList(),
        parked.size());
  }

  public Optional<ParkedReport> get(String id) {
    return parked.stream()
        .filter(each -> each.held().id().equals(id))
        .findFirst()
        .map(this::report);
  }

  private ParkedReport report(Parked each) {
    ParkedRecordInfo parked = each.held();
    RecordContent pending =
        parked.refused()
            ? ledger.records().get(each.state().id(), parked.key()).merged()
            : RecordContent.ABSENT;
    return new ParkedReport(
        parked.id(),
        each.state().name(),
        DisplayValueConverter.key(each.state().layout().key(), parked.key()),
        each.store(),
        parked.reason(),
        parked.since(),
        parked.refused(),
        DisplayValueConverter.field(FieldPath.RECORD, pending));
  }
}
