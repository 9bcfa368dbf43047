/**
 * The reports that the commands, the HTTP API and the library give, such as status, conflicts,
 * parked records, dry runs and verification. These classes read the ledger and the stores, and do
 * not replicate anything. Start at {@link io.twinbase.engine.report.Status} and {@link
 * io.twinbase.engine.report.StatusCalculator}.
 */
package io.twinbase.engine.report;
