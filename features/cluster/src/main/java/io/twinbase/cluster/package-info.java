/**
 * Lets several processes share one sync. One session, the relay, follows the change feeds and sends
 * each dirty key to the partition that owns the record. Each partition is a session that merges and
 * writes only its own records. Start at {@link io.twinbase.cluster.SessionPartitioningRole}.
 */
package io.twinbase.cluster;
