package io.twinbase.engine.report;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Values;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.endpoint.RequiredColumn;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.sync.InsertWarnings;
import io.twinbase.engine.sync.Wired;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Warns of the records that a mapping will park, from its tables and a sample of both sides. */
final class ParkingForecast {
  private static final int SAMPLE = 200;

  private final Wired wired;
  private final Mapping mapping;
  private final InsertWarnings inserts;
  private final Sides<List<RequiredColumn>> required;
  private final Map<RequiredColumn, Integer> lacking = new HashMap<>();
  private final List<Intention> parked = new ArrayList<>();
  private final LinkTargetForecast links;
  private final List<Problem> missingTargets = new ArrayList<>();
  private int sampled;

  /** Whether the record that is being previewed would be written to its tables. */
  private boolean writesRows;

  private ParkingForecast(Wired wired, InsertWarnings inserts) {
    this.wired = wired;
    this.inserts = inserts;
    mapping = wired.mapping();
    links = new LinkTargetForecast(mapping);
    required = Sides.from(inserts::required);
  }

  static List<Problem> warnings(Wiring wiring, Ledger ledger) {
    List<Problem> warnings = new ArrayList<>();
    for (Wired wired : wiring.mappings()) {
      ParkingForecast forecast =
          new ParkingForecast(
              wired, new InsertWarnings(wired, wiring.tracker(wired.mapping().name())));
      try {
        forecast.sample(ledger);
      } catch (Refusal locked) {
        // A table that is locked just now is no fault of the configuration.
      }
      warnings.addAll(forecast.warnings());
    }
    return warnings;
  }

  /** Tables that have yet to be created are designed from all documents, so they hold them all. */
  private void sample(Ledger ledger) {
    if (!wired.missing().isEmpty()) {
      return;
    }
    Set<Key> keys = new LinkedHashSet<>();
    for (Side side : Side.values()) {
      Endpoint endpoint = wired.endpoints().get(side);
      if (mapping.sends(side)) {
        keys.addAll(
            endpoint.recordKeys(endpoint.store().scan(endpoint.dataset(), null).next(SAMPLE)));
      }
    }
    Side tables = mapping.columnSide();
    Preview preview = new Preview(wired, ledger, this::note);
    new Walk(wired)
        .records(
            List.copyOf(keys),
            (key, readings) -> {
              sampled++;
              writesRows = false;
              preview.visit(key, readings);
              countLacking(readings);
              if (writesRows
                  && readings.get(tables) instanceof Reading.Found rows
                  && readings.get(tables.other()) instanceof Reading.Found document) {
                links.add(document.content(), rows.content());
              }
            });
    if (wired.endpoints().get(tables).store() instanceof TableStore store) {
      missingTargets.addAll(links.warnings(store));
    }
  }

  private void note(Intention intention) {
    if (intention.action() == Intention.Action.PARK) {
      parked.add(intention);
    } else if (intention.store().equals(mapping.store(mapping.columnSide()))) {
      writesRows = true;
    }
  }

  private void countLacking(Sides<Reading> readings) {
    for (Side side : Side.values()) {
      Content source =
          readings.get(side.other()) instanceof Reading.Found found
              ? found.content()
              : Content.ABSENT;
      required.get(side).stream()
          .filter(
              column -> !column.fields().isEmpty() && column.isLackingIn(mapping.root(), source))
          .forEach(column -> lacking.merge(column, 1, Integer::sum));
    }
  }

  private List<Problem> warnings() {
    List<Problem> warnings = new ArrayList<>();
    for (Side side : Side.values()) {
      for (RequiredColumn column : required.get(side)) {
        if (lacking.containsKey(column)) {
          String cause =
              "its field %s is missing or null in %d of %d sampled records"
                  .formatted(column.fields().get(0).field(), lacking.get(column), sampled);
          warnings.add(inserts.warning(side, column, cause, ""));
        } else {
          inserts.about(side, column).ifPresent(warnings::add);
        }
      }
    }
    mapping.root().all().forEach(node -> warnings.addAll(absentColumns(node)));
    warnings.addAll(missingTargets);
    if (!parked.isEmpty()) {
      Intention first = parked.get(0);
      warnings.add(
          Problem.setup(
              "Mapping %s would park %d of %d sampled records. The first is %s, in %s: %s."
                  .formatted(
                      mapping.name(),
                      parked.size(),
                      sampled,
                      Values.brief(first.key()),
                      first.store(),
                      first.detail()),
              "Correct the values, or change the column's type. 'twinbase sync --dry-run' reads"
                  + " every record and lists them all."));
    }
    return warnings;
  }

  private List<Problem> absentColumns(Node node) {
    return node.policy().onInsert().absentColumns().stream()
        .map(
            column ->
                Problem.setup(
                    "Mapping %s: 'on_insert' names %s, which is not a column of %s."
                        .formatted(mapping.name(), column, node.table().name()),
                    "It takes effect once a migration adds the column. If none will, correct or"
                        + " remove it."))
        .toList();
  }
}
