/**
 * Reads and writes records as rows in the tables of a SQL store. Read {@link
 * io.twinbase.records.table.TableEndpoint} first. {@code RecordRowsReader} assembles records from
 * rows, {@code RowEditPlanner} turns a record's pending changes into inserts, updates and deletes,
 * and {@code TableRecordWriter} runs those in one transaction. The other classes handle cascades,
 * moved rows, restores and write cycles.
 */
package io.twinbase.records.table;
