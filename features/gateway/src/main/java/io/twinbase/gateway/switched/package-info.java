/**
 * Executes SQL statements on switched tables, whose rows are stored as documents. It provides the
 * transactions, locks, constraints and generated keys that the SQL store provided before the
 * cutover. Read {@link io.twinbase.gateway.switched.SwitchedTableSession} first.
 */
package io.twinbase.gateway.switched;
