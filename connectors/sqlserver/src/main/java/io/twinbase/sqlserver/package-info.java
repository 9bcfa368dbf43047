/**
 * The connector for SQL Server, built on the shared JDBC store. It captures changes with Change
 * Tracking, with triggers or by polling. Read {@code SqlServerStore} first, and then {@code
 * ChangeTrackingFeed}.
 */
package io.twinbase.sqlserver;
