/**
 * The benchmarks that {@code dev/bench} runs. They measure throughput, replication delay and
 * resource use, and compare Twinbase with Debezium and with direct writes to the target. Read
 * {@link io.twinbase.bench.Bench} first.
 */
package io.twinbase.bench;
