/**
 * Runs a sync as a process: takes the ledger's lock, opens one session after another, reloads the
 * configuration, and passes requests between processes. Start at {@link
 * io.twinbase.engine.Twinbase}, which is the entry point for the commands, the HTTP API and the
 * library. {@link io.twinbase.engine.SyncRunner} runs the sync itself.
 */
package io.twinbase.engine;
