package io.twinbase.core.mapping;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Pairs a column with the field that holds its value on the other side.
 *
 * @param name the name of the value in a record's content. It is the {@link Column#recordName},
 *     unless an earlier field maps the same column
 * @param path the field's name, with one part for each level of nesting
 * @param references the table that the column refers to, if any
 */
public record ColumnBinding(
    String name,
    Column column,
    List<String> path,
    Role role,
    ConflictRule rule,
    ColumnToFieldConversion conversion,
    @Nullable String references) {
  /** What a document can do to the column. */
  public enum Role {
    WRITABLE,
    INSERT_ONLY,
    /** Only the table determines the value, and the document holds a read-only copy. */
    DERIVED,
    /**
     * Like {@link #DERIVED}, for the key of a row whose document has a different id. No other
     * document has the same value.
     */
    ROW_KEY
  }

  public ColumnBinding(Column column, List<String> path, Role role) {
    this(
        column.recordName(),
        column,
        path,
        role,
        ConflictRule.LATEST,
        ColumnToFieldConversion.none(),
        null);
  }

  public String field() {
    return path.size() == 1 ? path.get(0) : String.join(".", path);
  }

  /** Returns false if an earlier field already maps the same column. */
  public boolean isFirstOfColumn() {
    return name.equals(column.recordName());
  }

  public boolean derived() {
    return role == Role.DERIVED || role == Role.ROW_KEY;
  }

  public Optional<Mask> mask() {
    return conversion instanceof ColumnToFieldConversion.Masked masked
        ? Optional.of(masked.mask())
        : Optional.empty();
  }

  public ColumnBinding with(Role other) {
    return new ColumnBinding(name, column, path, other, rule, conversion, references);
  }

  /**
   * Converts a value of a record's content for the column. If the value does not fit, the exception
   * names the column and the reason.
   */
  public Value fit(Value value) {
    try {
      return column
          .type()
          .fit(
              value instanceof Value.Verbatim verbatim
                  ? conversion.toColumn(column.type(), verbatim.held())
                  : value);
    } catch (ValueMismatchException e) {
      throw e.in(column.name());
    }
  }

  /** Converts a value of a record's content for the field. */
  public Value show(Value value) {
    try {
      if (value instanceof Value.Invalid invalid) {
        throw invalid.misfit();
      }
      return conversion.show(value);
    } catch (ValueMismatchException e) {
      throw e.in(column.name());
    }
  }
}
