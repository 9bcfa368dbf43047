package io.twinbase.core.mapping;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column and the field that holds it on the other side.
 *
 * @param name under which a record's content has it: the column's {@link Column#recordName}, unless
 *     an earlier field has that column too
 * @param path the field's name, in parts where it lies in nested objects
 * @param references the table whose rows the column names, if any
 */
public record ColumnBinding(
    String name,
    Column column,
    List<String> path,
    Role role,
    ConflictRule rule,
    ValueConversion conversion,
    @Nullable String references) {
  /** What a document can do to the column. */
  public enum Role {
    WRITABLE,
    INSERT_ONLY,
    /** Only the table decides it; the document shows a copy. */
    DERIVED,
    /**
     * Like {@link #DERIVED}, for the key of a row whose document has another id. No other document
     * has it.
     */
    ROW_KEY
  }

  public ColumnBinding(Column column, List<String> path, Role role) {
    this(
        column.recordName(), column, path, role, ConflictRule.LATEST, ValueConversion.none(), null);
  }

  public String field() {
    return path.size() == 1 ? path.get(0) : String.join(".", path);
  }

  /** False for a further field of a column that already has one. */
  public boolean isFirstOfColumn() {
    return name.equals(column.recordName());
  }

  public boolean derived() {
    return role == Role.DERIVED || role == Role.ROW_KEY;
  }

  public Optional<Mask> mask() {
    return conversion instanceof ValueConversion.Masked masked
        ? Optional.of(masked.mask())
        : Optional.empty();
  }

  public ColumnBinding with(Role other) {
    return new ColumnBinding(name, column, path, other, rule, conversion, references);
  }

  /** A content's value as its column is to hold it. A misfit names the column, and says why. */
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

  /** A content's value as the field is to hold it. */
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
