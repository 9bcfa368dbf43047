/**
 * The engine's part in a migration through the gateway: starting a table's initial copy, waiting
 * for pending changes, and recording the cutover. Start at {@link
 * io.twinbase.migration.MigrationStepQueue}, which gateway threads call. {@link
 * io.twinbase.migration.SwitchCoordinator} runs the steps inside a session.
 */
package io.twinbase.migration;
