/**
 * The server side of Avatica's protocol, which the gateway's JDBC driver speaks over HTTP. Read
 * {@link io.twinbase.gateway.protocol.AvaticaRequestHandler} first.
 */
package io.twinbase.gateway.protocol;
