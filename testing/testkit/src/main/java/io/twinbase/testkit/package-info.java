/**
 * Holds the contract tests that connectors inherit, and the helpers that give tests access to real
 * servers. Read {@link io.twinbase.testkit.StoreContract} first if you are writing a connector, and
 * {@link io.twinbase.testkit.SharedTestServers} if your test needs a server.
 */
package io.twinbase.testkit;
