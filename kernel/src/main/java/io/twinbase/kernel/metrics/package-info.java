/**
 * Reports the kernel's work to its callers. Read {@link io.twinbase.kernel.metrics.SyncMetrics}
 * first: it holds the counters that monitoring shows. {@code ProgressListener} receives the
 * progress of an initial copy.
 */
package io.twinbase.kernel.metrics;
