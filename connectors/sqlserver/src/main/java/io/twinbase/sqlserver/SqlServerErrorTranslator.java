package io.twinbase.sqlserver;

import io.twinbase.jdbc.SqlErrorFactory;
import io.twinbase.spi.PemTlsLoader;
import io.twinbase.spi.StoreSettings;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * What SQL Server's error numbers mean for a sync.
 *
 * @see <a
 *     href="https://learn.microsoft.com/sql/relational-databases/errors-events/database-engine-events-and-errors">The
 *     list</a>
 */
final class SqlServerErrorTranslator {
  private static final int FIRST_OF_APPLICATIONS = 50_000;
  // Azure's passing faults have higher numbers.
  private static final int END_OF_STATEMENTS = 20_000;
  // Memory, disks, the log, shutdown, killed sessions, isolation, replicas and resource limits.
  private static final Set<Integer> OF_THE_SERVER =
      Set.of(
          596, 605, 701, 802, 823, 824, 845, 921, 922, 927, 942, 945, 952, 976, 983, 1101, 1105,
          1204, 3952, 3958, 3967, 6005, 8645, 9001, 9002, 10_928, 10_929);

  private SqlServerErrorTranslator() {}

  static RuntimeException translate(StoreSettings settings, SQLException error) {
    String said =
        String.valueOf(error.getMessage()).replaceFirst("\\.? ?(ClientConnectionId:.*)?$", "");
    SqlErrorFactory verdict = new SqlErrorFactory(settings, error, said);
    Optional<String> distrust = PemTlsLoader.whyDistrusted(error);
    if (distrust.isPresent()) {
      return settings.distrust(distrust.get(), SqlServerConnectionFactory.AUTHORITY, error);
    }
    return switch (error.getErrorCode()) {
      // A lock's time-out, a deadlock, and a row or table that has changed under a read.
      case 1222, 1205, 3960, 3961, 539, 601 -> verdict.busy();
      // Duplicates, and a trigger's rollback.
      case 2601, 2627, 3609 -> verdict.blocked();
      // A foreign key and a check share their number.
      case 547 -> said.contains("CHECK") ? verdict.invalidData() : verdict.blocked();
      // NULL, truncation, overflow, conversion, the size of a row or key, and a column that is the
      // server's.
      case 515,
          2628,
          8152,
          220,
          232,
          8115,
          241,
          242,
          245,
          295,
          8114,
          8169,
          511,
          1946,
          271,
          273,
          8102 ->
          verdict.invalidData();
      case 18_456, 18_487, 18_488 -> verdict.login();
      case 4060 ->
          verdict.setup(
              "does not open its database",
              "Create the database and a user in it, or correct its URL.");
      case 229, 230, 262, 297, 300, 1088, 2760 ->
          verdict.privilege("Run 'twinbase check', which prints the grants.");
      case 3906 -> verdict.readOnly();
      default ->
          error.getErrorCode() >= FIRST_OF_APPLICATIONS ? verdict.blocked() : verdict.failure();
    };
  }

  /** The severity would say, but the errors of a batch come without it. */
  static boolean isStatementFault(SQLException error) {
    return error.getErrorCode() > 0
        && error.getErrorCode() < END_OF_STATEMENTS
        && !OF_THE_SERVER.contains(error.getErrorCode())
        && !String.valueOf(error.getSQLState()).startsWith("08");
  }
}
