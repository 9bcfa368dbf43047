/**
 * Connects to any database that has a JDBC driver but no connector of its own. It uses only
 * standard SQL and the driver's metadata, so changes must be captured by polling or from Kafka
 * topics. Read {@code GenericJdbcStore} first.
 */
package io.twinbase.jdbc.generic;
