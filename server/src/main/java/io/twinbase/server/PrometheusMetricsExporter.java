package io.twinbase.server;

import static java.util.Objects.requireNonNullElse;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.twinbase.engine.SyncRunner;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.report.NumberConflicts;
import io.twinbase.engine.report.Status;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.store.StoreMeasurement;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Writes the metrics for one scrape in Prometheus's text format. The label {@code side} holds a
 * store's name.
 */
final class PrometheusMetricsExporter {
  /** The exported metrics. The writer appends {@code _total} to the name of each counter. */
  private enum Metric {
    REPLICATION_LAG_SECONDS(false, "Age of the oldest change not yet replicated to the store."),
    WAITING_RECORDS(false, "Records with changes not yet replicated to the store."),
    HELD_BACK_RECORDS(false, "Records that wait for a parked record of their source transaction."),
    CONSISTENT(false, "0 while source transactions are applied to the store in parts."),
    SPLIT_TRANSACTIONS(true, "Source transactions that were applied without one of their records."),
    CHANGES_APPLIED(true, "Records written to the store."),
    DELAY_SECONDS(true, "Sum of the replication delays of the records written to the store."),
    CONFLICTS(
        true,
        "Conflicts logged, by the store that lost; side is 'none' if no rule picked a winner."),
    OPEN_CONFLICTS(false, "Conflicts waiting to be resolved manually."),
    RECENT_NUMBER_CONFLICTS(
        false, "Conflicts on the numeric field that are open or under a day old."),
    PARKED_RECORDS(false, "Records that cannot be written to the store or read from it."),
    INVALID_VALUES(false, "Values that do not convert to their column's type."),
    JOURNAL_LAG_SECONDS(false, "Age of the oldest change not yet written to the journal."),
    RECORDS(false, "Records in the mapping."),
    COPY_PROGRESS_RATIO(false, "Progress of the initial copy; 1 when it is complete."),
    PAUSED(false, "1 while the mapping is paused."),
    SCHEDULED(false, "1 if the mapping runs only on a schedule."),
    AUDIT_LAST_PASS_TIMESTAMP_SECONDS(
        false, "When the audit last completed a pass over both sides; 0 if never."),
    AUDIT_PROGRESS_RATIO(false, "Progress of the current audit pass; 1 between passes."),
    MISSED_CHANGES(true, "Changed records that a change feed did not report."),
    REPAIRING(false, "1 while changes that a change feed missed are not yet replicated."),
    TARGET_EDITS(false, "Records that the audit found edited in a one-way target."),
    FEED_UP(false, "0 while the store's change feed is broken or stalled."),
    STALLED_SECONDS(false, "How long the sync has been waiting for a store; 0 under ten seconds."),
    STORE_UP(false, "0 while the store is down."),
    RETAINED_LOG_BYTES(
        false, "Size of the WAL or other change log that the store retains only for this sync.");

    final boolean counts;
    final String help;

    Metric(boolean counts, String help) {
      this.counts = counts;
      this.help = help;
    }
  }

  private final Map<Metric, Map<Labels, Double>> values = new EnumMap<>(Metric.class);
  private final Set<List<String>> routesWithSplits = new HashSet<>();
  private final SyncMetrics syncMetrics;

  private PrometheusMetricsExporter(SyncMetrics syncMetrics) {
    this.syncMetrics = syncMetrics;
  }

  static void scrape(SyncRunner runner, ApiCall call) throws IOException {
    PrometheusMetricsExporter exporter = new PrometheusMetricsExporter(runner.metrics());
    Status status = new ApiResourceResolver(runner).status();
    status.mappings().forEach(exporter::add);
    status.numberConflicts().forEach(exporter::add);
    exporter.put(Metric.STALLED_SECONDS, Labels.EMPTY, seconds(runner.metrics().stalled()));
    status.stores().forEach(store -> exporter.add(store, status));
    status.mappings().stream()
        .filter(mapping -> mapping.audit().enabled() && mapping.state() != Status.State.UNMIGRATED)
        .forEach(exporter::addPasses);
    call.http().contentType(PrometheusTextFormatWriter.CONTENT_TYPE);
    PrometheusTextFormatWriter.create()
        .write(
            call.http().outputStream(),
            new MetricSnapshots(
                exporter.values.entrySet().stream()
                    .map(each -> snapshot(each.getKey(), each.getValue()))
                    .toList()));
  }

  private void add(Status.MappingStatus mapping) {
    Labels labels = Labels.of("mapping", mapping.name());
    for (Status.Flow flow : mapping.flows()) {
      Labels side = labels.add("side", flow.to().store());
      SyncMetrics.Applied applied = syncMetrics.applied(mapping.name(), flow.to().store());
      put(Metric.REPLICATION_LAG_SECONDS, side, seconds(flow.lag()));
      put(Metric.WAITING_RECORDS, side, (double) flow.waiting());
      put(Metric.HELD_BACK_RECORDS, side, (double) flow.heldBack());
      put(Metric.CONSISTENT, side, flow.consistent() ? 1 : 0);
      addSplits(flow.from().store(), flow.to().store());
      put(Metric.CHANGES_APPLIED, side, (double) applied.records());
      put(Metric.DELAY_SECONDS, side, seconds(applied.delay()));
    }
    put(
        Metric.CONFLICTS,
        labels.add("side", "none"),
        (double) syncMetrics.conflicts(mapping.name(), null));
    mapping
        .parkedIn()
        .forEach(
            (store, parked) -> {
              put(Metric.PARKED_RECORDS, labels.add("side", store), (double) parked);
              put(
                  Metric.CONFLICTS,
                  labels.add("side", store),
                  (double) syncMetrics.conflicts(mapping.name(), store));
            });
    Status.Copy copy = mapping.copy();
    put(
        Metric.COPY_PROGRESS_RATIO,
        labels,
        mapping.state() == Status.State.NEW
            ? 0
            : copy == null ? 1 : (double) copy.done() / (copy.total() + 1));
    put(Metric.INVALID_VALUES, labels, (double) mapping.invalid());
    mapping
        .journals()
        .forEach(
            journal ->
                put(
                    Metric.JOURNAL_LAG_SECONDS,
                    labels.add("journal", journal.table().toString()),
                    seconds(journal.lag())));
    put(Metric.OPEN_CONFLICTS, labels, (double) mapping.openConflicts());
    // Prometheus drops an empty label, so this series says that the mapping is being watched.
    put(Metric.RECENT_NUMBER_CONFLICTS, labels.add("field", ""), 0);
    put(Metric.SCHEDULED, labels, mapping.nextRun() == null ? 0 : 1);
    put(Metric.RECORDS, labels, (double) mapping.records());
    put(Metric.PAUSED, labels, mapping.state() == Status.State.PAUSED ? 1 : 0);
    put(Metric.MISSED_CHANGES, labels, (double) mapping.audit().missedChanges());
    put(Metric.REPAIRING, labels, mapping.audit().repairing() ? 1 : 0);
  }

  /** A transaction may span mappings, so each pair of stores has these series only once. */
  private void addSplits(String source, String target) {
    if (!routesWithSplits.add(List.of(source, target))) {
      return;
    }
    for (SyncMetrics.SplitCause cause : SyncMetrics.SplitCause.values()) {
      put(
          Metric.SPLIT_TRANSACTIONS,
          Labels.of("source", source, "side", target, "cause", JsonObjectBuilder.word(cause)),
          (double) syncMetrics.splitTransactions(source, target, cause));
    }
  }

  /**
   * Adds the audit's metrics. They are omitted under {@code audit: off}, so that no alert waits for
   * a pass.
   */
  private void addPasses(Status.MappingStatus mapping) {
    Labels labels = Labels.of("mapping", mapping.name());
    Instant lastPass = requireNonNullElse(mapping.audit().lastPassAt(), Instant.EPOCH);
    put(Metric.AUDIT_LAST_PASS_TIMESTAMP_SECONDS, labels, lastPass.toEpochMilli() / 1000.0);
    put(Metric.AUDIT_PROGRESS_RATIO, labels, mapping.audit().progress());
    put(Metric.TARGET_EDITS, labels, (double) mapping.audit().targetEdits());
  }

  private void add(NumberConflicts conflicts) {
    put(
        Metric.RECENT_NUMBER_CONFLICTS,
        Labels.of("mapping", conflicts.mapping(), "field", conflicts.field()),
        (double) conflicts.count());
  }

  private void add(StoreMeasurement store, Status status) {
    Labels side = Labels.of("side", store.store());
    boolean faulty =
        status.feedFaults().stream().anyMatch(fault -> fault.store().equals(store.store()));
    put(Metric.STORE_UP, side, status.down().containsKey(store.store()) ? 0 : 1);
    put(Metric.FEED_UP, side, faulty ? 0 : 1);
    store.retainedBytes().ifPresent(bytes -> put(Metric.RETAINED_LOG_BYTES, side, (double) bytes));
  }

  private static double seconds(Duration time) {
    return time.toMillis() / 1000.0;
  }

  private void put(Metric metric, Labels labels, double value) {
    values.computeIfAbsent(metric, unused -> new HashMap<>()).merge(labels, value, Double::sum);
  }

  private static MetricSnapshot snapshot(Metric metric, Map<Labels, Double> points) {
    String name = "twinbase_" + JsonObjectBuilder.word(metric);
    if (metric.counts) {
      CounterSnapshot.Builder counter = CounterSnapshot.builder().name(name).help(metric.help);
      points.forEach(
          (labels, value) ->
              counter.dataPoint(
                  CounterSnapshot.CounterDataPointSnapshot.builder()
                      .labels(labels)
                      .value(value)
                      .build()));
      return counter.build();
    }
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name(name).help(metric.help);
    points.forEach(
        (labels, value) ->
            gauge.dataPoint(
                GaugeSnapshot.GaugeDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value)
                    .build()));
    return gauge.build();
  }
}
