package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Two concurrent versions of a field or row, of which only one can be kept.
 *
 * @param winner the side whose version was kept, or null if the user has to choose or gave a third
 *     version
 * @param onNumber whether both sides edited a number, so that an increment may have been lost
 */
public record Conflict(
    Kind kind,
    FieldPath field,
    @Nullable Side winner,
    PerSide<Version> versions,
    boolean onNumber) {
  public Conflict(Kind kind, FieldPath field, @Nullable Side winner, PerSide<Version> versions) {
    this(kind, field, winner, versions, false);
  }

  /** The cause of a conflict. The ledger stores the ordinals, so the order must not change. */
  public enum Kind {
    /** Both sides edited one field. */
    EDIT,
    /** One side edited a row that the other deleted. */
    DELETE,
    /** Each side inserted a different row under one key. */
    CLASH,
    /** An edit to a read-only field or row was reverted. */
    READ_ONLY,
    /** The store replaced a written value, as a trigger does. */
    OVERRIDDEN,
    /**
     * A document was removed because its row left the filter, and it held fields that the row
     * lacks.
     */
    FILTERED,
    /** A side rejected a change, and the user discarded it. Each side keeps its own version. */
    DISCARDED,
    /**
     * A document lost unmapped fields, because its row's key changed or a concurrent delete won
     * over its edit.
     */
    UNMAPPED,
    /**
     * A document lacked a whole embed, or a field of a stripped element. The tables kept their
     * data.
     */
    MISSING,
    /** Each side inserted a different record under one key, and the row was given a new key. */
    KEPT_BOTH;

    /**
     * Whether the conflict only preserves a document or some rows, so that there is nothing to
     * choose.
     */
    public boolean isBackupOnly() {
      return this == FILTERED || this == UNMAPPED || this == MISSING;
    }
  }

  /**
   * What one side held.
   *
   * @param content the column, its group of columns, or the whole subtree; absent for a delete
   */
  public record Version(RecordContent content, Instant at) {
    static Version of(FieldPath field, RecordContent whole, Instant at) {
      return of(List.of(field), whole, at);
    }

    static Version of(List<FieldPath> group, RecordContent whole, Instant at) {
      RowPath row = group.get(0).row();
      if (group.get(0).isExistence()) {
        return new Version(whole.subtree(row), at);
      }
      Map<String, Value> values = new LinkedHashMap<>();
      group.forEach(field -> values.put(field.column(), whole.get(field)));
      return new Version(RecordContent.of(row, new Row(values)), at);
    }
  }

  /**
   * Returns the conflict in which the document's value of a derived field, {@code held}, loses to
   * the tables' value, {@code stored}.
   */
  static Conflict readOnly(
      FieldPath field, Side tables, RecordContent stored, RecordContent held, Instant editedAt) {
    return new Conflict(
        Kind.READ_ONLY,
        field,
        tables,
        PerSide.of(
            tables,
            Version.of(field, stored, PendingChange.UNKNOWN_TIME),
            Version.of(field, held, editedAt)));
  }

  /** Whether the user can choose this side's version to replace the current value. */
  public boolean canTake(Side side) {
    return !kind.isBackupOnly()
        && kind != Kind.KEPT_BOTH
        && (kind != Kind.READ_ONLY || side == winner);
  }

  /** Whether both sides changed a number to the same value. */
  public boolean isOnEqualNumbers() {
    return onNumber && versions.first().content().sameAs(versions.second().content());
  }

  /** The same conflict with another outcome. */
  public Conflict wonBy(@Nullable Side side) {
    return new Conflict(kind, field, side, versions, onNumber);
  }

  /** Whether each side holds a different record under one key. */
  public boolean isOnTwoRecords() {
    return kind == Kind.CLASH && field.equals(FieldPath.RECORD);
  }
}
