package io.twinbase.ledger;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that one write deleted of one record, on one side.
 *
 * @param places the mapping's two tables or collections at that time
 * @param paths the tops of the deleted subtrees; only the root path, if the whole record went
 * @param rowKey the key of the record's row, if it had one
 * @param content the mapped part of those subtrees
 * @param originals each deleted row with all of its columns, or each deleted document or element
 *     with all of its fields
 * @param cascaded the other rows that foreign keys deleted or changed, each after its cause
 */
public record DeletedRecord(
    PerSide<Place> places,
    Side side,
    NavigableSet<RowPath> paths,
    @Nullable Key rowKey,
    RecordContent content,
    Map<RowPath, Row> originals,
    List<CascadedRow> cascaded) {
  private static final int MAX_LABELS = 3;

  /**
   * A row as it was before the action of a foreign key.
   *
   * @param reference its table and key; the key is empty if the table has none
   * @param cause the deleted row that it pointed at
   * @param values the whole row, or if it was only reset its key and its foreign key
   * @param reset whether the row stayed, and its foreign key was set to NULL or to its default
   * @param afterReset what such a row then held in the columns of {@code values}
   * @param digests the row is still the same one as long as any of these matches
   * @param root the record whose root row it is, if some mapping has one
   */
  public record CascadedRow(
      BackReferences.BackReference reference,
      BackReferences.BackReference cause,
      Row values,
      boolean reset,
      Row afterReset,
      List<RowDigest> digests,
      @Nullable RecordId root) {
    public CascadedRow asRootOf(RecordId record) {
      return new CascadedRow(reference, cause, values, reset, afterReset, digests, record);
    }

    public CascadedRow resetTo(Row stored, List<RowDigest> its) {
      return new CascadedRow(reference, cause, values, reset, stored.only(values::has), its, root);
    }
  }

  /** A record, by the number of its mapping and its key. */
  public record RecordId(int mapping, Key key) {}

  public boolean isWhole() {
    return paths.contains(RowPath.ROOT);
  }

  /** Whether a row lies in one of the deleted subtrees. */
  public boolean covers(RowPath row) {
    return row.topmost(paths::contains).isPresent();
  }

  public DeletedRecord withCascaded(List<CascadedRow> other) {
    return new DeletedRecord(places, side, paths, rowKey, content, originals, other);
  }

  /**
   * What is left once some subtrees have returned to their tables.
   *
   * @param returned their paths, each with its row
   */
  public DeletedRecord without(Map<RowPath, BackReferences.BackReference> returned) {
    RecordContent.Editor left = content.edit();
    returned.keySet().forEach(left::remove);
    NavigableSet<RowPath> tops = new TreeSet<>(paths);
    tops.removeAll(returned.keySet());
    Map<RowPath, Row> rows = new LinkedHashMap<>(originals);
    rows.keySet().removeAll(returned.keySet());
    Set<CascadedRow> back = Set.copyOf(cascadedFrom(Set.copyOf(returned.values())));
    return new DeletedRecord(
        places,
        side,
        tops,
        rowKey,
        left.done(),
        rows,
        cascaded.stream().filter(row -> !back.contains(row)).toList());
  }

  /** The deleted elements, such as {@code lines[7]}; empty for a whole record. */
  String label() {
    if (isWhole()) {
      return "";
    }
    return paths.stream().limit(MAX_LABELS).map(RowPath::toString).collect(Collectors.joining(", "))
        + (paths.size() > MAX_LABELS ? " and " + (paths.size() - MAX_LABELS) + " more" : "");
  }

  /** The cascaded rows that the delete of some rows led to, directly or through others. */
  public List<CascadedRow> cascadedFrom(Set<BackReferences.BackReference> rows) {
    Set<BackReferences.BackReference> causes = new HashSet<>(rows);
    List<CascadedRow> reached = new ArrayList<>();
    for (CascadedRow row : cascaded) {
      if (causes.contains(row.cause())) {
        reached.add(row);
        if (!row.reset()) {
          causes.add(row.reference());
        }
      }
    }
    return reached;
  }

  byte[] encode() {
    return LedgerEncoder.writeChecksummed(ColumnListDictionary.NONE, this::encode);
  }

  private void encode(LedgerEncoder out) {
    for (Side each : Side.values()) {
      out.text(places.get(each).store());
      out.text(places.get(each).dataset());
    }
    out.constant(side);
    out.each(paths, out::path);
    out.each(rowKey == null ? List.of() : List.of(rowKey), out::key);
    out.content(content, RecordContent.ABSENT);
    out.each(
        originals.entrySet(),
        original -> {
          out.path(original.getKey());
          out.row(original.getValue());
        });
    out.each(cascaded, row -> encode(row, out));
  }

  private static void encode(CascadedRow row, LedgerEncoder out) {
    for (BackReferences.BackReference reference : List.of(row.reference(), row.cause())) {
      out.text(reference.table());
      out.key(reference.row());
    }
    out.row(row.values());
    out.flag(row.reset());
    out.row(row.afterReset());
    out.each(
        row.digests(),
        digest -> {
          out.each(digest.columns(), out::text);
          out.number(digest.hash());
        });
    RecordId root = row.root();
    out.flag(root != null);
    if (root != null) {
      out.number(root.mapping());
      out.key(root.key());
    }
  }

  static DeletedRecord decode(byte[] bytes) {
    return LedgerDecoder.readChecksummed(
        bytes,
        ColumnListDictionary.NONE,
        in ->
            new DeletedRecord(
                PerSide.from(side -> new Place(in.text(), in.text())),
                in.constant(Side.values()),
                new TreeSet<>(in.each(in::path)),
                in.each(in::key).stream().findFirst().orElse(null),
                in.content(RecordContent.ABSENT),
                in.pairs(in::path, in::row),
                in.each(() -> decodeCascaded(in))));
  }

  private static CascadedRow decodeCascaded(LedgerDecoder in) {
    return new CascadedRow(
        new BackReferences.BackReference(in.text(), in.key(), false),
        new BackReferences.BackReference(in.text(), in.key(), false),
        in.row(),
        in.flag(),
        in.row(),
        in.each(() -> new RowDigest(in.each(in::text), in.number())),
        in.flag() ? new RecordId((int) in.number(), in.key()) : null);
  }
}
