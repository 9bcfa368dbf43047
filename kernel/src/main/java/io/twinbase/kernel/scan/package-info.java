/**
 * Marks large numbers of records dirty, a page at a time, so that live changes do not wait behind
 * them. Read {@link io.twinbase.kernel.scan.ReconciliationScanner} first: it runs both the initial
 * copy and the reconciliation scans. {@code SharedRowFanOutScheduler} refreshes the records that
 * embed a changed shared row.
 */
package io.twinbase.kernel.scan;
