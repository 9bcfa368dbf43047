/**
 * Holds the ledger, which is Twinbase's own state database in SQLite or PostgreSQL. The ledger
 * stores the state of each record, the dirty keys, the pending writes, the feed positions, the
 * conflict log and the trash. Read {@link io.twinbase.ledger.Ledger} first, because it gives access
 * to every table. {@code LedgerSchema} defines the tables, and {@code LedgerEncoder} defines the
 * binary format of their values.
 */
package io.twinbase.ledger;
