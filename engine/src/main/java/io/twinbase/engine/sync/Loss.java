package io.twinbase.engine.sync;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.Field;
import io.twinbase.engine.endpoint.Reading;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What one record has lost on a side in a way that can be an accident: the record itself, a field,
 * an array, or embedded rows. An element that is removed from an array is always meant.
 *
 * @param rows how many rows the loss would delete, embedded ones included
 */
record Loss(List<Field> fields, long rows) {
  static final Loss NONE = new Loss(List.of(), 0);

  /**
   * @param rowsCount whether embedded rows that a table lacks count, as no event explains them
   * @param nullsCount whether a column that has become NULL counts
   */
  static Loss of(
      Lane lane, Entry entry, Reading.Found found, boolean rowsCount, boolean nullsCount) {
    Mapping mapping = lane.route().mapping();
    Entry.View view = entry.view(lane.side());
    Content now = found.content();
    // A document says itself whether an array is empty or gone. For rows, only an event can.
    Predicate<Field> isLostRow =
        field ->
            !now.has(field.row())
                && (field.row().isRoot()
                    || (rowsCount && lane.holdsRows())
                    || found.survey().missingEmbeds().contains(EmbedPath.of(field.row())));
    // A column that was dropped and added again blanks the rows that were also edited, too.
    Predicate<Field> isLostValue =
        field ->
            !now.row(field.row()).has(field.column())
                || (nullsCount
                    && lane.holdsRows()
                    && now.get(field) == NULL
                    && !Debt.REFILL.equals(view.owed().get(field)));
    List<Field> fields = view.seen().differences(now);
    fields.removeIf(
        field ->
            !(field.isExistence() ? isLostRow : isLostValue).test(field) || mapping.derives(field));
    if (fields.isEmpty()) {
      return NONE;
    }
    // Fields that an object mapper has stripped are kept, and that is an everyday event.
    fields.removeAll(Set.copyOf(found.stripped(mapping, entry).kept()));
    // The rows of a missing array are kept.
    long rows =
        fields.stream()
            .filter(field -> field.isExistence() && (field.row().isRoot() || lane.holdsRows()))
            .mapToLong(field -> countRows(mapping, view.seen().subtree(field.row())))
            .sum();
    return new Loss(fields, rows);
  }

  /** The rows that come and go with their record. A flattened row may be only a place for one. */
  static long countRows(Mapping mapping, Content content) {
    return content.rows().keySet().stream()
        .filter(
            row ->
                mapping
                    .root()
                    .find(row)
                    .filter(Node::isOwned)
                    .filter(node -> !node.isFlat())
                    .isPresent())
        .count();
  }

  boolean isEmpty() {
    return fields.isEmpty();
  }

  boolean isWholeRecord() {
    return fields.contains(Field.RECORD);
  }
}
