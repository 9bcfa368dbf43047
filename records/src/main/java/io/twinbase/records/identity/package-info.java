/**
 * Determines which row corresponds to which document. Read {@link
 * io.twinbase.records.identity.RowKeyDocumentIdTranslator} first: it derives a document's id from
 * its row's key, or looks up an alias in the ledger. The other classes assign keys to new rows, and
 * translate references between row keys and document ids.
 */
package io.twinbase.records.identity;
