package io.twinbase.records.identity;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;

/** Decides which key columns can be generated for a new row, and generates UUID keys. */
public final class GeneratableKeyColumns {
  private static final int UUID_CHARACTERS = 36;
  private static final int UUID_BYTES = 16;
  private static final Pattern BARE_UUID = Pattern.compile("(?i)char\\(32\\)");

  private GeneratableKeyColumns() {}

  /**
   * Whether a key can be generated: by the store, as a UUID, or as the next number among rows that
   * share the rest of their key.
   */
  public static boolean canGenerate(Table table, Column column) {
    boolean points =
        table.foreignKeys().stream().anyMatch(key -> key.columns().contains(column.name()));
    return table.key().contains(column.name())
        && !points
        && (column.automatic()
            || holdsUuids(column)
            || holdsBareUuids(column)
            || (column.type() instanceof ColumnType.Characters text
                && text.length() > UUID_CHARACTERS)
            || (column.type() instanceof ColumnType.Whole && table.key().size() > 1));
  }

  static boolean holdsUuids(Column column) {
    return column.type().equals(new ColumnType.Characters(UUID_CHARACTERS))
        || column.type().equals(new ColumnType.Binary(UUID_BYTES));
  }

  /** Whether a column is a {@code char(32)}, in which Django keeps a UUID without its hyphens. */
  static boolean holdsBareUuids(Column column) {
    return BARE_UUID.matcher(column.declared()).lookingAt();
  }

  public static Value uuid(Column column, UUID uuid) {
    if (holdsBareUuids(column)) {
      return new Value.Text(uuid.toString().replace("-", ""));
    }
    return column.type() instanceof ColumnType.Binary
        ? new Value.Bytes(
            ByteBuffer.allocate(UUID_BYTES)
                .putLong(uuid.getMostSignificantBits())
                .putLong(uuid.getLeastSignificantBits())
                .array())
        : new Value.Text(uuid.toString());
  }

  /** Draws a UUID of version 4, as {@link UUID#randomUUID} does, but from the given generator. */
  public static UUID randomUuid(RandomGenerator random) {
    long withVersion = (random.nextLong() & ~0xF000L) | 0x4000L;
    long withVariant = (random.nextLong() >>> 2) | Long.MIN_VALUE;
    return new UUID(withVersion, withVariant);
  }
}
