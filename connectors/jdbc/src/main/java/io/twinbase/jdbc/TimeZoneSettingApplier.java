package io.twinbase.jdbc;

import io.twinbase.core.ConnectorConfigNode;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.Table;
import io.twinbase.spi.StoreSettings;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Applies a store's {@code time_zone} setting, which is the zone of timestamps stored without one.
 */
public final class TimeZoneSettingApplier {
  public static final String KEY = "time_zone";

  private final ZoneId zone;
  private final SqlStoreDialect dialect;

  TimeZoneSettingApplier(StoreSettings settings, SqlStoreDialect dialect) {
    this.dialect = dialect;
    zone =
        Optional.ofNullable(settings.options().details())
            .flatMap(details -> details.find(KEY))
            .map(TimeZoneSettingApplier::parse)
            .orElse(ZoneOffset.UTC);
  }

  private static ZoneId parse(ConnectorConfigNode setting) {
    try {
      return ZoneId.of(setting.text()).normalized();
    } catch (DateTimeException e) {
      throw setting.problem(
          "'" + setting.text() + "' is not a time zone.",
          "Write an IANA name such as Europe/Berlin, or an offset such as '+05:30'.");
    }
  }

  /**
   * Runs the writes to a table at the zone's current offset. Every server accepts an offset, while
   * it may not know the zone's name.
   */
  void write(SqlConnection sql, Table table, Consumer<Table> writes) {
    ZoneOffset offset = zone.getRules().getOffset(Instant.now());
    if (offset.equals(ZoneOffset.UTC)) {
      writes.accept(table);
    } else {
      dialect.writeAtOffset(sql, offset, table, writes);
    }
  }

  /** Returns the column with the zone added to its type, if the column holds local times. */
  Column apply(Column column) {
    return zone.equals(ZoneOffset.UTC) || dialect.holdsInstants(column)
        ? column
        : column.withType(LocalTimeConverter.inZone(column.type(), zone));
  }
}
