package io.twinbase.cli;

import static io.twinbase.core.CountFormatter.count;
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
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Formats reports as text for the terminal. */
final class TextReportFormatter {
  private TextReportFormatter() {}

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
                              + (flow.waiting() == 0 ? "" : " (" + flow.waiting() + " pending)")
                              + (flow.heldBack() == 0
                                  ? ""
                                  : " (" + flow.heldBack() + " held back)"))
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
                + "Not running: edits made since the last sync will replicate at the next"
                + " 'twinbase sync' or 'twinbase run'.";
    return table(rows)
        + status.mappings().stream()
            .flatMap(mapping -> mapping.journals().stream())
            .map(TextReportFormatter::of)
            .collect(joining())
        + partialFlows(status)
        + status.stores().stream().map(TextReportFormatter::of).collect(joining())
        + idle
        + attention(status);
  }

  /** A mapping that is still to be copied says so in its state. */
  private static String partialFlows(Status status) {
    return status.mappings().stream()
        .filter(
            mapping ->
                mapping.copy() == null
                    && mapping.state() != Status.State.NEW
                    && mapping.state() != Status.State.UNMIGRATED)
        .flatMap(mapping -> mapping.flows().stream())
        .flatMap(
            flow ->
                Stream.ofNullable(flow.whyInconsistent())
                    .map(why -> partialFlow(flow.from().store(), flow.to().store(), why)))
        .distinct()
        .collect(joining());
  }

  static String partialFlow(String from, String to, String reason) {
    return "\nTransactions from "
        + from
        + " to "
        + to
        + " may arrive in parts, because "
        + reason
        + ".";
  }

  private static String lastCompared(Status.Audit audit) {
    if (!audit.enabled()) {
      return "audit is off";
    }
    Instant lastPass = audit.lastPassAt();
    int percent = (int) (100 * audit.progress());
    return (lastPass == null ? "never" : lastPass.truncatedTo(ChronoUnit.SECONDS).toString())
        + (percent == 0 || percent == 100 ? "" : " (current pass " + percent + "% done)");
  }

  private static String of(Status.Journal journal) {
    return "\nJournal "
        + journal.table()
        + (journal.copying() ? " is copying its source, and" : "")
        + " has reached _seq "
        + journal.seq()
        + (journal.waiting() == 0
            ? "."
            : "; "
                + count(journal.waiting(), "pending change")
                + ", with a lag of "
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
                        "\nStore %s retains %,.1f MiB of WAL for this sync's replication slot.",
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
    return (status.isInStep()
            ? "In sync: " + totals + attention(status)
            : "Needs attention: "
                + whatNeedsAttention(status)
                + "."
                + attention(status)
                + "\nTotal: "
                + totals)
        + unfinishedAudit(status);
  }

  /** Counts each kind of thing that keeps the sides from being in sync. */
  private static String whatNeedsAttention(Status status) {
    List<Status.MappingStatus> mappings = status.mappings();
    long paused = mappings.stream().filter(each -> each.state() == Status.State.PAUSED).count();
    long conflicts = mappings.stream().mapToLong(Status.MappingStatus::openConflicts).sum();
    long parked = mappings.stream().mapToLong(Status.MappingStatus::parked).sum();
    long repairing = mappings.stream().filter(each -> each.audit().repairing()).count();
    return Stream.of(
            paused == 0 ? "" : count(paused, "paused mapping"),
            conflicts == 0 ? "" : count(conflicts, "open conflict"),
            parked == 0 ? "" : count(parked, "parked record"),
            repairing == 0 ? "" : count(repairing, "mapping") + " with missed changes",
            status.fault() == null
                ? ""
                : "an error that blocks replication ('twinbase status' shows it)")
        .filter(part -> !part.isEmpty())
        .collect(joining(", "));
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
        : "\nThe audit has not finished comparing "
            + count(unfinished, "mapping")
            + ", and will continue at the next sync. To compare everything now, run 'twinbase"
            + " verify'.";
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
            .append(". Run 'twinbase conflicts'.");
      }
      if (mapping.parked() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.parked(), "parked record"))
            .append(". Run 'twinbase parked'.");
      }
      if (mapping.audit().repairing()) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(
                " has changes that its change feed missed. The audit found them, but they have not"
                    + " replicated yet.");
      }
      if (mapping.audit().targetEdits() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.audit().targetEdits(), "edited record"))
            .append(" in its one-way target. Run 'twinbase verify'.");
      }
      if (mapping.invalid() > 0) {
        lines
            .append("\n")
            .append(mapping.name())
            .append(" has ")
            .append(count(mapping.invalid(), "invalid value"))
            .append(". Run 'twinbase invalid'.");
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
            : "\nNot copied yet: " + count(unmigrated, "mapping") + ". Run 'twinbase migrate'.");
  }

  private static String of(NumberConflicts conflicts) {
    return printable(
        conflicts.mapping()
            + " has "
            + count(conflicts.count(), "recent conflict")
            + " on the numeric field "
            + conflicts.field()
            + ". Run 'twinbase conflicts'. "
            + conflicts.advice());
  }

  static String of(ConflictReport conflict) {
    String what =
        switch (conflict.kind()) {
          case EDIT -> "edited on both sides";
          case DELETE -> "edited on one side, deleted on the other";
          case CLASH -> "inserted on both sides with the same key but different values";
          case KEPT_BOTH ->
              "inserted on both sides with the same key; both records were kept, and the row got a"
                  + " new key";
          case READ_ONLY -> "read-only, so the edit was reverted";
          case FILTERED ->
              "the row no longer matches the filter, so its document was deleted and is saved here";
          case UNMAPPED ->
              "the document lost its unmapped fields, so its earlier version is saved here";
          case MISSING -> "missing from the document, but not deleted from the tables";
          case DISCARDED -> "a parked change that was discarded";
          case OVERRIDDEN ->
              "the store replaced the value that Twinbase wrote, for example in a trigger";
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
        + printable(parked.reason())
        + Optional.ofNullable(parked.transaction()).map(TextReportFormatter::of).orElse("");
  }

  private static String of(ParkedReport.Transaction transaction) {
    long unnamed = transaction.otherRecords() - transaction.records().size();
    return (transaction.heldBack()
            ? "\n  It holds back the rest of its transaction, and what builds on that: "
            : "\n  The rest of its transaction has replicated without it: ")
        + transaction.records().stream()
            .map(other -> place(other.mapping(), other.key(), ""))
            .collect(joining(", "))
        + (unnamed > 0 ? " and " + count(unnamed, "other record") : "");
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
        + (invalid.blanked() ? "; it replicates as NULL" : "; the record is parked");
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
