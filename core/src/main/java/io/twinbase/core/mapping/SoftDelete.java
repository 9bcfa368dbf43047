package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * A column that says whether its row counts as deleted: a flag, or the time of the delete.
 *
 * @param deleted the value of a deleted row; null if the column holds the time of the delete
 * @param live the value of a new row
 */
public record SoftDelete(Column column, @Nullable Value deleted, Value live) {
  boolean isSet(Value held) {
    if (deleted == null) {
      return held != NULL;
    }
    // Any non-zero value sets a numeric flag.
    boolean counts = deleted.equals(new Value.Int(1)) && live.equals(new Value.Int(0));
    return counts ? (held != NULL && !held.equals(live)) : held.equals(deleted);
  }

  public Value flag(Instant now) {
    return deleted == null
        ? column.fit(
            new Value.Time(
                column.type() instanceof ColumnType.Date ? now.truncatedTo(ChronoUnit.DAYS) : now))
        : deleted;
  }
}
