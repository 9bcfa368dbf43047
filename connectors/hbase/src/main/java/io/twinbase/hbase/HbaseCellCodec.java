package io.twinbase.hbase;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.OptionalInt;

/**
 * How values lie in cells, and keys in row keys. Neither is ever given NULL, for which there is no
 * cell.
 */
sealed interface HbaseCellCodec permits TextCellCodec, PhoenixCellCodec {
  /** The cell that keeps a row in being, whatever else it has. */
  static byte[] presence() {
    return new byte[] {'_', '0'};
  }

  /** Stands between two parts of a row key. */
  byte SEPARATOR = 0;

  String usualFamily();

  String qualifier(String field);

  /**
   * Throws {@link ValueMismatchException} for a value that has no such form. A field that no
   * mapping names has the type {@code Untyped}.
   */
  byte[] encode(Value value, ColumnType type);

  /** What is no value of the type comes as text or as bytes. */
  Value decode(byte[] cell, ColumnType type);

  /** How many bytes each value of a type has, if all have the same. */
  OptionalInt width(ColumnType type);

  /** Whether the values of a type sort as their bytes do. */
  boolean keepsOrder(ColumnType type);

  /** Whether a row needs {@link #presence} even beside other cells. */
  boolean marksEveryRow();
}
