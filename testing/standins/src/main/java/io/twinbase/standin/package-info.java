/**
 * Provides test databases for SQL Server, Oracle and Couchbase. Each runs on a real server if an
 * environment variable names one, and otherwise on a test double from a subpackage. Read {@link
 * io.twinbase.standin.SqlTestDatabase} first.
 */
package io.twinbase.standin;
