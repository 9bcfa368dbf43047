package io.twinbase.https;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.WireCodec;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lets a client keep times, long decimals and ObjectIds in text columns, as is usual in SQLite. */
final class OfflineClientTextValueCodec implements DocumentValueCodec {
  private static final Pattern OBJECT_ID = Pattern.compile("\\{\"\\$oid\": \"([0-9a-f]{24})\"}");
  private static final Pattern BINARY_UUID =
      Pattern.compile("\\{\"\\$binary\":.*\"subType\": \"0[34]\".*");

  /**
   * Recognizes an ObjectId or a binary UUID, also as text, because a client's text column holds a
   * binary UUID in the server's notation.
   */
  @Override
  public boolean isGeneratedId(Value id) {
    String notation = id instanceof Value.Foreign foreign ? foreign.notation() : Values.text(id);
    return OBJECT_ID.matcher(notation).matches() || BINARY_UUID.matcher(notation).matches();
  }

  @Override
  public Value read(ColumnType type, Value held) {
    if (!(type instanceof ColumnType.Characters || type instanceof ColumnType.Untyped)) {
      return held;
    } else if (held instanceof Value.Foreign foreign) {
      return new Value.Text(OBJECT_ID.matcher(foreign.notation()).replaceFirst("$1"));
    }
    if (held instanceof Value.Time || held instanceof Value.Day) {
      // Use the format of SQLite's own date functions, so that the values sort together with
      // theirs.
      return new Value.Text(Values.text(held).replace('T', ' ').replace("Z", ""));
    }
    return held instanceof Value.Decimal && type instanceof ColumnType.Characters
        ? new Value.Text(Values.text(held))
        : held;
  }

  /** Converts edited text back to the type of the value that it replaces. */
  @Override
  public Value write(ColumnType type, Value value, @Nullable Value replaced) {
    if (value instanceof Value.Text text
        && replaced instanceof Value.Foreign old
        && OBJECT_ID.matcher(old.notation()).matches()
        && text.value().matches("[0-9a-f]{24}")) {
      return new Value.Foreign("{\"$oid\": \"" + text.value() + "\"}");
    }
    if (replaced instanceof Value.Decimal) {
      return WireCodec.asDecimal(value);
    }
    return value instanceof Value.Text && replaced instanceof Value.Time
        ? new ColumnType.Timestamp(9).fitOrKeep(value)
        : value;
  }
}
