/**
 * Plans and runs queries on switched tables with Apache Calcite. Calcite joins, groups and sorts,
 * while the {@code value} package evaluates every expression by MySQL's rules. Read {@link
 * io.twinbase.gateway.query.QueryExecutor} first.
 */
package io.twinbase.gateway.query;
