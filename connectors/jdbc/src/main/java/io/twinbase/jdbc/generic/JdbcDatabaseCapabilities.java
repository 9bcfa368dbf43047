package io.twinbase.jdbc.generic;

import io.twinbase.jdbc.IdentifierCaseConverter;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashMap;
import java.util.Map;

/**
 * The capabilities that a JDBC driver reports for its database.
 *
 * @param capitals whether an unquoted name is stored in upper case
 * @param top whether a select is limited with Sybase's {@code TOP} instead of the standard {@code
 *     FETCH FIRST}
 * @param isolation the strictest isolation level that the database supports
 * @param typeNames for each code in {@link Types}, the name of the database's closest type
 */
record JdbcDatabaseCapabilities(
    String quote,
    boolean capitals,
    boolean top,
    boolean selectsForUpdate,
    int isolation,
    Map<Integer, String> typeNames) {
  static final JdbcDatabaseCapabilities UNKNOWN =
      new JdbcDatabaseCapabilities(
          "\"", false, false, false, Connection.TRANSACTION_NONE, Map.of());

  static JdbcDatabaseCapabilities of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    Map<Integer, String> typeNames = new HashMap<>();
    try (ResultSet types = database.getTypeInfo()) {
      while (types.next()) {
        String name = types.getString("TYPE_NAME");
        typeNames.putIfAbsent(types.getInt("DATA_TYPE"), name);
      }
    }
    int isolation = Connection.TRANSACTION_SERIALIZABLE;
    // The levels are powers of two.
    while (isolation > 0 && !database.supportsTransactionIsolationLevel(isolation)) {
      isolation /= 2;
    }
    return new JdbcDatabaseCapabilities(
        database.getIdentifierQuoteString().strip(),
        database.storesUpperCaseIdentifiers(),
        database
            .getDatabaseProductName()
            .matches("(?i)ase|.*(adaptive server|sybase|sql anywhere).*"),
        database.supportsSelectForUpdate(),
        isolation,
        typeNames);
  }

  /** Converts a name from the database's case to Twinbase's, or back. */
  String flip(String name) {
    return capitals ? IdentifierCaseConverter.flipCase(name) : name;
  }
}
