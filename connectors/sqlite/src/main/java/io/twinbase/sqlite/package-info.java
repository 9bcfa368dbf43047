/**
 * Connects to SQLite files. Triggers record changed keys in a log table, which {@code SqliteFeed}
 * polls. Read {@code SqliteStore} first.
 */
package io.twinbase.sqlite;
