package io.twinbase.core.schema;

import java.util.List;

/**
 * Columns of {@code table} that point at columns of {@code parent}.
 *
 * @param restricts whether it is declared {@code ON DELETE RESTRICT}. That refuses a delete as the
 *     default does, and shows that the schema's author wants the rows to be kept.
 */
public record ForeignKey(
    String table,
    List<String> columns,
    String parent,
    List<String> parentColumns,
    Action onDelete,
    Action onUpdate,
    boolean restricts) {
  public ForeignKey(
      String table,
      List<String> columns,
      String parent,
      List<String> parentColumns,
      Action onDelete,
      Action onUpdate) {
    this(table, columns, parent, parentColumns, onDelete, onUpdate, false);
  }

  /** What becomes of a row when the row it points at is deleted or given another key. */
  public enum Action {
    REFUSE,
    CASCADE,
    RESET;

    /** Reads a rule as SQL spells it, such as {@code SET NULL}. */
    public static Action of(String rule) {
      return rule.equals("CASCADE") ? CASCADE : rule.startsWith("SET ") ? RESET : REFUSE;
    }
  }

  /** Whether a change to the parent can change this table. */
  public boolean hasReferentialAction() {
    return onDelete != Action.REFUSE || onUpdate != Action.REFUSE;
  }
}
