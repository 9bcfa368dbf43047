/**
 * Holds what all SQL connectors share: row access, transactions, receipts, DDL, and change data
 * capture by triggers or polling. Read {@link io.twinbase.jdbc.JdbcStore} first. Each database
 * subclasses it, and describes its syntax and errors in a {@link io.twinbase.jdbc.SqlStoreDialect}.
 */
package io.twinbase.jdbc;
