/**
 * The connector for Oracle Database, built on the shared JDBC store. It captures changes with
 * triggers or by polling, and does not read the redo log. Read {@code OracleStore} first.
 */
package io.twinbase.oracle;
