/**
 * Runs a sync in Kafka Connect. The source connector publishes the keys of changed records to a
 * topic, and the sink connector's tasks replicate those records. Read {@link
 * io.twinbase.connect.TwinbaseSource} first, and then {@link io.twinbase.connect.TwinbaseSink}.
 */
package io.twinbase.connect;
