/**
 * The connector for Apache HBase, in which the cells of one column family of a row form a document.
 *
 * <p>{@code HbaseStore} is the entry point. The codecs convert values, keys and documents, in a
 * text or a Phoenix layout. {@code HbaseReplicationFeed} reads the changes that a replication peer
 * logs. {@code HbaseWriteBatchSender} and {@code HbaseReceiptRow} supply the conditional writes and
 * the stored receipt for {@link io.twinbase.spi.nontransactional.NonTransactionalWriter}.
 */
package io.twinbase.hbase;
