/**
 * The gateway's access to the SQL store: connections, cached schema, result formats, and the
 * temporary tables on which writes are evaluated. Read {@link
 * io.twinbase.gateway.sql.SqlBackendConnection} first.
 */
package io.twinbase.gateway.sql;
