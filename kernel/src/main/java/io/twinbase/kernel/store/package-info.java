/**
 * Opens the stores of a session, and keeps what is known about them. Read {@link
 * io.twinbase.kernel.store.OpenStores} first. The other classes cache a store's catalog, measure
 * its clock, and remember the failures of its change feed.
 */
package io.twinbase.kernel.store;
