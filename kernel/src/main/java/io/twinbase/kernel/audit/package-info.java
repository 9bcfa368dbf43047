/**
 * Compares each store with the ledger in the background, to find changes that a change feed has
 * missed. Read {@link io.twinbase.kernel.audit.AuditScheduler} first: it limits the audit to a
 * small share of the time. {@code AuditScanner} compares one page of records at a time, and reports
 * the differences to {@code MissedChangeDetector}.
 */
package io.twinbase.kernel.audit;
