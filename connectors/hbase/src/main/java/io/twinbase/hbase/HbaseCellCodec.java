package io.twinbase.hbase;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.OptionalInt;

/**
 * Encodes values as cells, and the parts of a key as parts of a row key. NULL is never passed in,
 * because it is stored as the absence of a cell.
 */
sealed interface HbaseCellCodec permits HbaseTextCellCodec, PhoenixCellCodec {
  /** The qualifier of the marker cell that lets a row exist when all of its fields are NULL. */
  static byte[] presence() {
    return new byte[] {'_', '0'};
  }

  /** Separates two parts of a row key, if the first part has no fixed width. */
  byte SEPARATOR = 0;

  String usualFamily();

  String qualifier(String field);

  /**
   * Encodes a value, or throws {@link ValueMismatchException} if this layout cannot represent it. A
   * field that no mapping names has the type {@code Untyped}.
   */
  byte[] encode(Value value, ColumnType type);

  /** Decodes a cell. A cell that holds no value of the type is returned as text or as bytes. */
  Value decode(byte[] cell, ColumnType type);

  /** The number of bytes in each value of a type, or empty if that number varies. */
  OptionalInt width(ColumnType type);

  /** Whether the values of a type sort as their bytes do. */
  boolean keepsOrder(ColumnType type);

  /** Whether a row needs {@link #presence} even beside other cells. */
  boolean marksEveryRow();
}
