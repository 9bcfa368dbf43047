/**
 * The HTTP server of a running sync. It serves the control room, its API, the health probes and the
 * metrics, and carries the protocols of the gateway and the offline clients. Read {@link
 * io.twinbase.server.ControlRoomServer} first, which registers every route.
 */
package io.twinbase.server;
