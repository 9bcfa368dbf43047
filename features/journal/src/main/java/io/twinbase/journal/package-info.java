/**
 * Writes journals, which are append-only tables with one row for each change to a source table or
 * collection. Row images from the change feed are spooled in the ledger, and then appended to the
 * journal's table under the store's receipt. Start at {@link
 * io.twinbase.journal.JournalCoordinator}.
 */
package io.twinbase.journal;
