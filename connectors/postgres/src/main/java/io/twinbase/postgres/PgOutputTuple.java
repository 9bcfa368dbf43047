package io.twinbase.postgres;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row as pgoutput sends it, with the names that its columns had when it was written. */
final class PgOutputTuple {
  private final List<String> names;
  private final @Nullable ByteBuffer[] cells;
  private final boolean[] leftOut;
  private final boolean isWholeOldRow;

  /**
   * Reads a tuple. The server omits an unchanged value that is stored out of line (TOAST), so such
   * a value is taken from {@code old}.
   */
  PgOutputTuple(List<String> names, ByteBuffer in, @Nullable PgOutputTuple old) {
    this.names = names;
    cells = new ByteBuffer[names.size()];
    leftOut = new boolean[names.size()];
    isWholeOldRow = in.get() == 'O';
    for (int i = 0, count = in.getShort(); i < count; i++) {
      byte kind = in.get();
      if (kind == 't') {
        int length = in.getInt();
        cells[i] = in.slice(in.position(), length);
        in.position(in.position() + length);
      } else if (kind == 'u') {
        cells[i] = old == null ? null : old.cells[i];
        leftOut[i] = cells[i] == null;
      }
    }
  }

  /**
   * Returns the columns whose bytes differ from the old row's. The result is null unless the table
   * has REPLICA IDENTITY FULL, because the old row otherwise holds only its key.
   */
  @Nullable List<String> changedSince(PgOutputTuple old) {
    if (!old.isWholeOldRow) {
      return null;
    }
    List<String> changed = new ArrayList<>(2);
    for (int i = 0; i < cells.length; i++) {
      if (!Objects.equals(cells[i], old.cells[i])) {
        changed.add(names.get(i));
      }
    }
    return changed;
  }

  /** Returns the row's key, or empty if the table had a different key when the row was written. */
  Optional<Key> key(Dataset table) {
    try {
      Key key =
          table.key().size() == 1
              ? Key.of(value(table.key().get(0)))
              : new Key(table.key().stream().map(this::value).toList());
      return key.hasNull() ? Optional.empty() : Optional.of(key);
    } catch (ValueMismatchException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the row image. Throws {@link ValueMismatchException} if a value was omitted or is of
   * another type.
   */
  Value.Struct image(List<Column> columns) {
    Map<String, Value> values = new LinkedHashMap<>();
    columns.forEach(column -> values.put(column.name(), value(column)));
    return new Value.Struct(values);
  }

  /** Returns a column's value, which is NULL if the column was added after the row was written. */
  private Value value(Column column) {
    int index = column.indexIn(names);
    ByteBuffer cell = index < 0 ? null : cells[index];
    if (index >= 0 && leftOut[index]) {
      throw new ValueMismatchException(
          "the WAL leaves out an unchanged long (TOASTed) value unless the table has REPLICA"
              + " IDENTITY FULL");
    } else if (cell == null) {
      return NULL;
    }
    return column.declared().equals("money") && column.type() instanceof ColumnType.Exact exact
        ? amount(UTF_8.decode(cell.slice()).toString(), exact)
        : SqlAsciiDatabaseTextReader.read(cell, column);
  }

  /**
   * Parses a {@code money} value. It is printed in the server's locale, but always with all the
   * digits of its fraction.
   */
  private static Value amount(String text, ColumnType.Exact type) {
    BigDecimal amount =
        new BigDecimal("0" + text.replaceAll("\\D", "")).movePointLeft(type.scale());
    return type.fit(new Value.Decimal(text.matches(".*[-(].*") ? amount.negate() : amount));
  }
}
