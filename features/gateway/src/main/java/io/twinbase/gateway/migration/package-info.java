/**
 * Copies tables to the document store, and performs the cutover in either direction. Read {@link
 * io.twinbase.gateway.migration.CutoverCoordinator} first.
 */
package io.twinbase.gateway.migration;
