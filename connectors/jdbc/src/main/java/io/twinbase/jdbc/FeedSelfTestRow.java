package io.twinbase.jdbc;

import io.twinbase.core.value.Key;
import org.jspecify.annotations.Nullable;

/**
 * The row of {@link JdbcStore#RECEIPTS} that a heartbeat inserts and deletes in one transaction. A
 * feed decodes that table's log events like those of a mapped table, and recognises the row by its
 * key.
 *
 * @param schema the schema of the table, or null if the table is beside the mapped tables
 * @param write commits one heartbeat, and must be called on the engine's thread
 */
public record FeedSelfTestRow(@Nullable String schema, Key key, Runnable write) {}
