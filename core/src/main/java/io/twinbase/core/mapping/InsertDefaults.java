package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that {@code on_insert} gives to the new rows of one table. */
public record InsertDefaults(List<Default> defaults) {
  public static final InsertDefaults NONE = new InsertDefaults(List.of());

  /**
   * One column's value.
   *
   * @param constant null for the time of the insert
   */
  public record Default(Column column, @Nullable Value constant) {
    Value at(Instant now) {
      if (constant != null) {
        return constant;
      }
      // Documents hold milliseconds, so a finer time would never be equal on both sides.
      ChronoUnit unit =
          column.type() instanceof ColumnType.Date ? ChronoUnit.DAYS : ChronoUnit.MILLIS;
      return column.fit(new Value.Time(now.truncatedTo(unit)));
    }
  }

  /** The {@code on_insert} values for a node's own table and for its mirror table. */
  public record OfNode(InsertDefaults own, InsertDefaults ofMirror, List<String> absentColumns) {
    public static final OfNode NONE =
        new OfNode(InsertDefaults.NONE, InsertDefaults.NONE, List.of());

    public InsertDefaults of(boolean mirror) {
      return mirror ? ofMirror : own;
    }
  }

  public boolean has(String column) {
    return defaults.stream().anyMatch(each -> each.column().name().equals(column));
  }

  /** Fills the columns that a new row lacks. An explicit NULL stays where the column allows it. */
  public Row fill(Row row, InstantSource clock) {
    Row filled = row;
    for (Default each : defaults) {
      String name = each.column().name();
      if (!row.has(name) || (row.get(name) == NULL && !each.column().nullable())) {
        filled = filled.with(name, each.at(clock.instant()));
      }
    }
    return filled;
  }

  /**
   * Adds the columns that have defaults to a mapped table. They are written but never read, because
   * some are excluded.
   */
  public Table widen(Table mapped) {
    if (defaults.isEmpty()) {
      return mapped;
    }
    Stream<Column> more =
        defaults.stream()
            .map(Default::column)
            .filter(column -> mapped.find(column.name()).isEmpty());
    return new Table(
        mapped.name(),
        Stream.concat(mapped.columns().stream(), more).toList(),
        mapped.key(),
        mapped.unique(),
        mapped.foreignKeys());
  }
}
