/**
 * Represents the mapped content of a record as a tree of rows, with paths that address its rows and
 * fields. Every side of a mapping is read into this form, so that the sides can be compared. Read
 * {@link io.twinbase.core.record.RecordContent} first.
 */
package io.twinbase.core.record;
