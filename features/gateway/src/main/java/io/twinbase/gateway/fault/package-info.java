/**
 * The errors and limits that can fail a statement: memory reservations and waits with a deadline.
 * Read {@link io.twinbase.gateway.fault.GatewayStatementException} first.
 */
package io.twinbase.gateway.fault;
