package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.engine.plan.WildcardExpander;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.ParkedRecordInfo;
import io.twinbase.ledger.ParkedTransactionTable;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the ledger's parked records as reports for users. */
public final class ParkedReportReader {
  private static final int MAX_NAMED_RECORDS = 20;

  private final Ledger ledger;
  private final boolean strict;
  private final Map<Integer, MappingStateTable.State> statesBySide = new HashMap<>();
  private final Map<Long, Long> transactionSizes = new HashMap<>();
  private final List<Parked> parked = new ArrayList<>();

  private record Parked(MappingStateTable.State state, String store, ParkedRecordInfo held) {}

  /** Reads the parked records of one mapping, or of all mappings if {@code mapping} is null. */
  public ParkedReportReader(Config config, Ledger ledger, @Nullable String mapping) {
    this.ledger = ledger;
    Map<String, MappingStateTable.State> states = ledger.mappings().all();
    strict = config.strictTransactions();
    states
        .values()
        .forEach(
            state ->
                Stream.of(Side.values())
                    .forEach(side -> statesBySide.put(state.sideId(side), state)));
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
        DisplayValueConverter.field(FieldPath.RECORD, pending),
        transactionOf(each).orElse(null));
  }

  /** A record that cannot be read on one side may have been on its way in either direction. */
  private Optional<ParkedReport.Transaction> transactionOf(Parked each) {
    ParkedRecordInfo parked = each.held();
    List<TargetRecord> own =
        Stream.of(Side.values())
            .map(side -> new TargetRecord(each.state().sideId(side), parked.key()))
            .filter(record -> !parked.refused() || record.sideId() == parked.sideId())
            .toList();
    ParkedTransactionTable table = ledger.parkedTransactions();
    return table.find(own).stream()
        .filter(ParkedTransactionTable.Member::blocks)
        .findFirst()
        .map(
            blocker ->
                new ParkedReport.Transaction(
                    strict,
                    transactionSizes.computeIfAbsent(blocker.transaction(), table::count) - 1,
                    table.members(blocker.transaction(), MAX_NAMED_RECORDS + 1).stream()
                        .filter(member -> !member.equals(blocker))
                        .limit(MAX_NAMED_RECORDS)
                        .flatMap(member -> nameOf(member.record()).stream())
                        .toList()));
  }

  private Optional<ParkedReport.OtherRecord> nameOf(TargetRecord record) {
    return Optional.ofNullable(statesBySide.get(record.sideId()))
        .map(
            state ->
                new ParkedReport.OtherRecord(
                    state.name(), DisplayValueConverter.key(state.layout().key(), record.key())));
  }
}
