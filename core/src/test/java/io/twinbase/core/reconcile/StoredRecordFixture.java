package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One side's copy of a record, with what an exact change feed has reported since its last read. */
final class StoredRecordFixture {
  private final Mapping mapping;
  private final Side side;
  private final Map<FieldPath, Instant> editTimes = new HashMap<>();
  private final List<FeedReportedEditTimes.Delete> deletes = new ArrayList<>();
  private final Set<EmbedPath> missingEmbeds = new LinkedHashSet<>();
  private RecordContent content = RecordContent.ABSENT;
  private Instant editedAt = PendingChange.UNKNOWN_TIME;
  private String trigger = "";

  private record ReportedTimes(Map<FieldPath, Instant> edits, List<Delete> deletes)
      implements FeedReportedEditTimes {
    @Override
    public boolean areAllEqual() {
      return Set.copyOf(edits.values()).size() <= 1;
    }

    @Override
    public Optional<Edit> lastEdit(FieldPath field) {
      return Optional.ofNullable(edits.get(field)).map(at -> new Edit(at, true));
    }
  }

  StoredRecordFixture(Mapping mapping, Side side) {
    this.mapping = mapping;
    this.side = side;
  }

  RecordContent content() {
    return content;
  }

  Set<EmbedPath> missingEmbeds() {
    return missingEmbeds;
  }

  /** Commits an application's edits in one transaction. */
  void commit(String edits, Instant at) {
    editedAt = at;
    List<FieldPath> edited = apply(edits);
    for (FieldPath field : edited) {
      editTimes.put(field, at);
      if (field.isExistence()) {
        deletes.add(new FeedReportedEditTimes.Delete(field.row(), at, content.has(field.row())));
      }
    }
  }

  /** Has the store make some edits of its own during each later write. */
  void setTrigger(String edits) {
    trigger = edits;
  }

  /** Stores what Twinbase writes, and returns what the store holds after its trigger has run. */
  RecordContent write(RecordContent target) {
    content = target;
    missingEmbeds.removeIf(embed -> !embed.rowsIn(target).isEmpty());
    if (target.exists()) {
      apply(trigger);
    }
    return content;
  }

  RecordReadFromOneSide read(Instant now, RecordReadFromOneSide.Mode mode) {
    FeedReportedEditTimes times = new ReportedTimes(Map.copyOf(editTimes), List.copyOf(deletes));
    editTimes.clear();
    deletes.clear();
    return new RecordReadFromOneSide(
        side, content, editedAt, PendingChange.UNKNOWN_TIME, now, mode, times);
  }

  /** Returns the columns that were set, and the existence of each row that was deleted. */
  private List<FieldPath> apply(String edits) {
    RecordContent.Editor editor = content.edit();
    List<FieldPath> edited = new ArrayList<>();
    for (String word : RecordNotation.split(edits, " ")) {
      if (word.equals("delete") || word.startsWith("-")) {
        RowPath row = word.equals("delete") ? RowPath.ROOT : RecordNotation.row(word);
        editor.remove(row);
        edited.add(FieldPath.existenceOf(row));
        continue;
      }
      List<String> pair = RecordNotation.split(word, "=");
      FieldPath field = RecordNotation.field(pair.get(0));
      if (mapping.node(field.row()).embed(field.column()).isPresent()) {
        clear(editor, new EmbedPath(field.row(), field.column()), pair.get(1).equals("missing"));
      } else {
        insertUpTo(editor, field.row());
        editor.set(field, RecordNotation.value(field, pair.get(1)));
        edited.add(field);
      }
    }
    FieldPath order = ElementOrder.field(RowPath.ROOT, "lines");
    if (mapping.ordered(order).isPresent()) {
      List<RowPath> lines = editor.view().children(RowPath.ROOT, "lines");
      editor.set(order, ElementOrder.of(editor.view().get(order)).arranging(lines).value());
    }
    content = editor.done();
    return edited;
  }

  private void clear(RecordContent.Editor editor, EmbedPath embed, boolean missing) {
    embed.rowsIn(editor.view()).forEach(editor::remove);
    if (missing) {
      missingEmbeds.add(embed);
    } else {
      missingEmbeds.remove(embed);
    }
  }

  private void insertUpTo(RecordContent.Editor editor, RowPath row) {
    if (!row.isRoot()) {
      insertUpTo(editor, row.parent());
      missingEmbeds.remove(EmbedPath.of(row));
    }
    if (!editor.view().has(row)) {
      editor.put(row, Row.EMPTY);
    }
  }
}
