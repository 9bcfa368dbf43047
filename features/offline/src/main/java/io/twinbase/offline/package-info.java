/**
 * The steps that the engine adds when it runs on an offline client, whose other side is an
 * authoritative server. They give rows that were inserted offline their permanent keys, send
 * parents before children, and recover a client that was restored from a backup. Start at {@link
 * io.twinbase.offline.OfflineKeyAssigner}.
 */
package io.twinbase.offline;
