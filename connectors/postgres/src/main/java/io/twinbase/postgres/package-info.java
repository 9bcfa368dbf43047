/**
 * Connects to PostgreSQL. Read {@code PostgresStore} first. By default, changes are captured by
 * logical decoding: {@code WalFeed} reads a replication slot, and {@code PgOutputDecoder} turns its
 * messages into feed events. Triggers and polling are the alternatives for a server without logical
 * decoding.
 */
package io.twinbase.postgres;
