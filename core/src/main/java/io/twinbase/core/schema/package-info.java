/**
 * Describes tables, columns, keys and indexes independently of any store, and converts values to
 * column types. Read {@link io.twinbase.core.schema.Table} first, and then {@link
 * io.twinbase.core.schema.ColumnType}.
 */
package io.twinbase.core.schema;
