package io.twinbase.cli;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.InvalidValueReport;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.report.NumberConflicts;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.RecordDifference;
import io.twinbase.engine.report.Status;
import io.twinbase.kernel.store.ClockSkew;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.spi.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Formats reports as text for the terminal. */
final class TextReportFormatter {
  private TextReportFormatter() {}

  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  static String of(Problem problem) {
    return problem.reason() + "\n  Fix: " + problem.fix();
  }

  static String of(Status status) {
    List<List<String>> rows =
        new ArrayList<>(
            List.of(
                List.of(
                    "MAPPING",
                    "STATE",
                    "RECORDS",
                    "LAG",
                    "OPEN CONFLICTS",
                    "PARKED",
                    "LAST COMPARED",
                    "MISSED")));
    for (Status.MappingStatus mapping : status.mappings()) {
      Status.Copy copy = mapping.copy();
      rows.add(
          List.of(
              mapping.name(),
              JsonObjectBuilder.word(mapping.state())
                  + (mapping.switchedAt() == null ? "" : ", switched"),
              copy == null
                  ? Long.toString(mapping.records())
                  : copy.done() + " of about " + copy.total(),
              mapping.flows().stream()
                  .map(
                      flow ->
                          flow.lag().toMillis()
                              + " ms to "
                              + flow.to().store()
                              + (flow.waiting() == 0 ? "" : " (" + flow.waiting() + " waiting)"))
                  .collect(joining(", ")),
              Long.toString(mapping.openConflicts()),
              Long.toString(mapping.parked()),
              lastCompared(mapping.audit()),
              Long.toString(mapping.audit().missedChanges())));
    }
    String idle =
        status.running() || (status.fault() != null && status.down().isEmpty())
            ? ""
            : "\n"
                + "Not running: edits since the last sync cross at the next 'twinbase sync' or"
                + " 'twinbase run'.";
    return table(rows)
        + status.mappings().stream()
            .flatMap(mapping -> mapping.journals().stream())
            .map(TextReportFormatter::of)
            .collect(joining())
        + status.stores().stream().map(TextReportFormatter::of).collect(joining())
        + idle
        + attention(status);
  }

  private static String lastCompared(Status.Audit audit) {
    if (!audit.enabled()) {
      return "audit is off";
    }
    Instant lastPass = audit.lastPassAt();
    int percent = (int) (100 * audit.progress());
    return (lastPass == null ? "never" : lastPass.truncatedTo(ChronoUnit.SECONDS).toString())
        + (percent == 0 || percent == 100 ? "" : " (next pass at " + percent + "%)");
  }

  private static String of(Status.Journal journal) {
    return "\nJournal "
        + journal.table()
        + (journal.copying() ? " is copying, and" : "")
        + " has reached _seq "
        + journal.seq()
        + (journal.waiting() == 0
            ? "."
            : "; "
                + count(journal.waiting(), "change")
                + " waiting for "
                + journal.lag().toMillis()
                + " ms.");
  }

  private static String of(StoreMeasurement store) {
    String log =
        store.retainedBytes().stream()
            .mapToObj(
                bytes ->
                    String.format(
                        Locale.ROOT,
                        "\nStore %s keeps %,.1f MiB of its log for this sync.",
                        store.store(),
                        bytes / 1048576.0))
            .collect(joining());
    return store.clockAhead().abs().compareTo(ClockSkew.WARNING_THRESHOLD) > 0
        ? log
            + "\nThe clock of store "
            + store.store()
            + " is "
            + ClockSkew.describe(store.clockAhead())
            + "."
        : log;
  }

  /** Summarises the status after a sync. */
  static String summary(Status status) {
    long records = status.mappings().stream().mapToLong(Status.MappingStatus::records).sum();
    String totals =
        count(records, "record") + " in " + count(status.mappings().size(), "mapping") + ".";
    return (status.isInStep() ? "In step: " : "Not all in step: ")
        + totals
        + attention(status)
        + unfinishedAudit(status);
  }

  /**
   * Warns that the audit has compared only part of a large mapping, which weakens the claim that
   * the sides are in sync.
   */
  private static String unfinishedAudit(Status status) {
    long unfinished =
        status.mappings().stream()
            .filter(mapping -> mapping.state() == Status.State.STOPPED)
            .map(Status.MappingStatus::audit)
            .filter(audit -> audit.enabled() && audit.progress() > 0 && audit.progress() < 1)
            .count();
    return unfinished == 0
        ? ""
        : "\nThe audit has yet to finish its pass over "
            + count(unfinished, "mapping")
            + ", and the next sync carries on. 'twinbase verify' compares everything at once.";
  }

  private static String attention(Status status) {
    StringBuilder lines = new StringBuilder();
    for (Status.MappingStatus mapping : status.mappings()) {
      if (mapping.paused() != null) {
        lines.append("\n").append(mapping.name()).append(" is paused: ").append(mapping.paused());
      }
      if (mapping.openConflicts() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.openConflicts(), "open conflict"))
            .append(": see 'twinbase conflicts'.");
      }
      if (mapping.parked() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.parked(), "parked record"))
            .append(": see 'twinbase parked'.");
      }
      if (mapping.audit().repairing()) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has changes that its feed missed, and that are not yet replicated.");
      }
      if (mapping.audit().targetEdits() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.audit().targetEdits(), "edited record"))
            .append(" in its one-way target: see 'twinbase verify'.");
      }
      if (mapping.invalid() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.invalid(), "invalid value"))
            .append(": see 'twinbase invalid'.");
      }
    }
    status.numberConflicts().forEach(conflicts -> lines.append("\n").append(of(conflicts)));
    long unmigrated =
        status.mappings().stream()
            .filter(mapping -> mapping.state() == Status.State.UNMIGRATED)
            .count();
    return lines
        + (unmigrated == 0
            ? ""
            : "\n'twinbase migrate' has yet to copy " + count(unmigrated, "mapping") + ".");
  }

  private static String of(NumberConflicts conflicts) {
    return printable(
        conflicts.mapping()
            + " has "
            + count(conflicts.count(), "recent conflict")
            + " on the number "
            + conflicts.field()
            + ": see 'twinbase conflicts'. "
            + conflicts.advice());
  }

  static String of(ConflictReport conflict) {
    String what =
        switch (conflict.kind()) {
          case EDIT -> "edited on both sides";
          case DELETE -> "edited on one side, deleted on the other";
          case CLASH -> "made differently on both sides";
          case KEPT_BOTH -> "made differently on both sides; both were kept, one under a new key";
          case READ_ONLY -> "read-only, so the edit was put back";
          case FILTERED -> "left the filter, so its document was removed";
          case UNMAPPED -> "lost unmapped fields, so its document is kept here";
          case MISSING -> "missing from the document, so the tables kept it";
          case DISCARDED -> "a change that was given up";
          case OVERRIDDEN -> "replaced by the store as it was written";
        };
    StringBuilder text =
        new StringBuilder(
            "#"
                + conflict.id()
                + " "
                + place(conflict.mapping(), conflict.key(), conflict.field())
                + ": "
                + what
                + (conflict.open() ? " (OPEN)" : ""));
    for (ConflictReport.Version version : conflict.versions()) {
      Value value = version.value();
      Instant at = version.at();
      text.append("\n    ")
          .append(
              conflict.winner() == null
                  ? ""
                  : version.store().equals(conflict.winner()) ? "kept  " : "lost  ")
          .append(version.store())
          .append(": ")
          .append(
              value == null
                  ? (conflict.kind().isBackupOnly() ? "(its row)" : "(deleted)")
                  : Json.compact(value))
          .append(at == null ? "" : "  at " + at.truncatedTo(ChronoUnit.MILLIS));
    }
    String advice = conflict.advice();
    return text
        + (advice == null ? "" : "\n    " + printable(advice))
        + (conflict.canKeepBoth()
            ? "\n    To keep both: twinbase conflicts resolve " + conflict.id() + " --keep-both"
            : "");
  }

  static String of(ParkedReport parked) {
    return "#"
        + parked.id()
        + " "
        + place(parked.mapping(), parked.key(), "")
        + ", in "
        + parked.store()
        + ": "
        + printable(parked.reason());
  }

  static String of(InvalidValueReport invalid) {
    return place(invalid.mapping(), invalid.key(), invalid.column())
        + ", in "
        + invalid.store()
        + ": "
        + printable(
            new Value.Invalid(invalid.raw(), invalid.source(), invalid.reason(), invalid.blanked())
                .misfit()
                .reason())
        + (invalid.blanked() ? "; it crosses as NULL" : "; the record is parked");
  }

  static String of(RecordDifference difference) {
    return place(difference.mapping(), difference.key(), difference.field())
        + ": "
        + printable(difference.detail());
  }

  /** Names a mapping, a record or a field. A NULL key stands for the whole mapping. */
  static String place(String mapping, Value key, String field) {
    return printable(
        mapping
            + (key == NULL ? "" : " " + Values.text(key))
            + (field.isEmpty() ? "" : " " + field));
  }

  /** Replaces control characters, so that a record cannot send escape sequences to the terminal. */
  static String printable(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }

  static String table(List<List<String>> rows) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0))
            .toArray();
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
                    .collect(joining("  "))
                    .stripTrailing())
        .collect(joining("\n"));
  }
}
