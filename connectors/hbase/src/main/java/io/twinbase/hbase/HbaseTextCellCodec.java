package io.twinbase.hbase;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Json;
import java.util.Arrays;
import java.util.OptionalInt;

/**
 * The cell layout in which each value is UTF-8 text, as HBase's shell writes it. Binary data is
 * stored unchanged, and nested values as JSON.
 */
record HbaseTextCellCodec() implements HbaseCellCodec {
  @Override
  public String usualFamily() {
    return "d";
  }

  @Override
  public String qualifier(String field) {
    return field;
  }

  @Override
  public byte[] encode(Value value, ColumnType type) {
    if (value instanceof Value.Bytes bytes && !isJson(type)) {
      return bytes.value();
    }
    String text =
        isJson(type) || value instanceof Value.Struct || value instanceof Value.Array
            ? Json.compact(value)
            : Values.text(value);
    if (!Values.isUnicode(text)) {
      throw new ValueMismatchException(Values.brief(value) + " is not valid Unicode");
    }
    return text.getBytes(UTF_8);
  }

  private static boolean isJson(ColumnType type) {
    return TableBlueprint.isCompound(type) && !(type instanceof ColumnType.Untyped);
  }

  @Override
  public Value decode(byte[] cell, ColumnType type) {
    String text = new String(cell, UTF_8);
    if (isJson(type)) {
      return Json.parse(cell);
    } else if (type instanceof ColumnType.Binary || !Arrays.equals(text.getBytes(UTF_8), cell)) {
      return new Value.Bytes(cell);
    }
    try {
      return type instanceof ColumnType.Untyped
          ? guess(text)
          : ValueCaster.to(type, new Value.Text(text));
    } catch (ValueMismatchException e) {
      return new Value.Text(text);
    }
  }

  /**
   * Reads untyped text as a number, boolean or JSON only if writing that back gives the same text.
   */
  private static Value guess(String text) {
    Value parsed =
        text.matches("(?s)[-\\d\\[{].*|true|false")
            ? Json.parse(text.getBytes(UTF_8))
            : new Value.Text(text);
    return Json.compact(parsed).equals(text) ? parsed : new Value.Text(text);
  }

  @Override
  public OptionalInt width(ColumnType type) {
    return OptionalInt.empty();
  }

  @Override
  public boolean keepsOrder(ColumnType type) {
    return type instanceof ColumnType.Characters || type instanceof ColumnType.Binary;
  }

  @Override
  public boolean marksEveryRow() {
    return false;
  }
}
