/**
 * The server side of offline clients: their registry, an index of the records that changed, and the
 * calls through which they read and write. Read {@link io.twinbase.hub.OfflineClientService} first.
 * {@code ClientChangeIndex} explains how a client learns of changes to only the records that it may
 * see.
 */
package io.twinbase.hub;
