/**
 * Emulates SQL Server and Oracle on H2, as far as the connectors and their tests need. A JDBC
 * driver translates each statement into H2's SQL, and each error into the emulated server's error.
 * Read {@link io.twinbase.standin.sql.H2Driver} first, and then {@code H2DialectTranslator}.
 */
package io.twinbase.standin.sql;
