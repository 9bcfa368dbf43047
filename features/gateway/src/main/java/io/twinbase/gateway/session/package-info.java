/**
 * Routes the statements of an application's connection, and pauses writes during a migration or a
 * cutover. Read {@link io.twinbase.gateway.session.GatewaySession} first.
 */
package io.twinbase.gateway.session;
