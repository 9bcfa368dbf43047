package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.jdbc.JdbcStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tables whose row events are decoded: the watched tables, and the table of receipts. */
final class BinlogWatchedTables {
  /**
   * The receipts table reduced to its key column. The definition is known, because Twinbase created
   * the table.
   */
  private static final Table RECEIPTS_KEY =
      new Table(
          JdbcStore.RECEIPTS.name(),
          List.of(
              new Column(
                  JdbcStore.RECEIPTS.key().get(0),
                  new ColumnType.Characters(64),
                  "varchar(64) utf8mb4",
                  false,
                  false,
                  false)),
          JdbcStore.RECEIPTS.key(),
          List.of(),
          List.of());

  static final Dataset RECEIPTS = RECEIPTS_KEY.dataset();

  private record Name(String database, String table) {}

  private final MysqlCatalog catalog;
  private final TableNameCaseSensitivity nameCase;
  private final Map<Name, Dataset> byName = new HashMap<>();
  private final Map<String, BinlogRowKeyExtractor> layouts = new HashMap<>();

  BinlogWatchedTables(
      MysqlCatalog catalog,
      TableNameCaseSensitivity nameCase,
      String database,
      List<Dataset> watched,
      @Nullable String receiptsDatabase) {
    this.catalog = catalog;
    this.nameCase = nameCase;
    watched.forEach(dataset -> byName.put(name(database, dataset.name()), dataset));
    byName.put(name(requireNonNullElse(receiptsDatabase, database), RECEIPTS.name()), RECEIPTS);
  }

  private Name name(String database, String table) {
    return new Name(nameCase.fold(database), nameCase.fold(table));
  }

  Optional<Dataset> find(BinlogTableMapEvent map) {
    return Optional.ofNullable(byName.get(name(map.database(), map.table())));
  }

  /**
   * Returns the key extractor for a table's rows, or empty if the rows cannot be decoded. The
   * table's current layout may differ from an event's. In that case the statement that altered the
   * table follows in the binlog, and causes a reconciliation scan.
   */
  Optional<BinlogRowKeyExtractor> layoutOf(Dataset dataset) {
    if (!layouts.containsKey(dataset.name())) {
      (dataset.equals(RECEIPTS) ? Optional.of(RECEIPTS_KEY) : catalog.describe(dataset.name()))
          .ifPresent(
              table -> layouts.put(dataset.name(), new BinlogRowKeyExtractor(dataset, table)));
    }
    return Optional.ofNullable(layouts.get(dataset.name()))
        .filter(BinlogRowKeyExtractor::isDecodable);
  }

  void forgetLayouts() {
    layouts.clear();
  }
}
