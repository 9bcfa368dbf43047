/**
 * Supplies the kernel's clock, random numbers and threads. Read {@link
 * io.twinbase.kernel.runtime.Scheduler} first: a simulation replaces it to replay a run from a
 * seed. {@code TurnTakingWorkerScheduler} lets several workers share one ledger, and its class
 * comment states the locking rules that all kernel code must follow.
 */
package io.twinbase.kernel.runtime;
