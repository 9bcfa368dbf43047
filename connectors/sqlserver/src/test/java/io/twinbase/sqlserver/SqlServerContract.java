package io.twinbase.sqlserver;

import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Table;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import io.twinbase.standin.SqlTestDatabase;
import io.twinbase.testkit.TableStoreContract;
import java.nio.file.Path;

/** Runs the store contract, with a separate database for each test. */
abstract class SqlServerContract extends TableStoreContract {
  final SqlTestDatabase venue;
  private final StoreOptions.Capture capture;

  SqlServerContract(SqlTestDatabase venue, StoreOptions.Capture capture) {
    this.venue = closeLater(venue);
    this.capture = capture;
  }

  @Override
  protected final TableStore connect(String writer) {
    return connect(writer, capture);
  }

  final TableStore connect(String writer, StoreOptions.Capture by) {
    return (TableStore)
        new SqlServerConnector()
            .open(
                new StoreSettings(
                    "shop",
                    StoreUrl.parse(venue.url()).orElseThrow(),
                    Path.of("."),
                    writer,
                    new StoreOptions(by, false, true, null, null)));
  }

  /** The statement is adapted, because SQL Server's UNIQUE allows only one NULL. */
  @Override
  protected final void define(String statement, Table table) {
    venue.execute(
        statement.replace(" UNIQUE", ""),
        "CREATE UNIQUE INDEX code ON parts (code) WHERE code IS NOT NULL");
  }

  @Override
  protected final boolean logsRecords() {
    return false;
  }

  final Table made(TableStore store, String name, String columns) {
    venue.execute("CREATE TABLE " + name + " (" + columns + ")");
    return store.describe(name).orElseThrow();
  }
}
