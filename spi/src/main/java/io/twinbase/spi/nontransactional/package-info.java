/**
 * Exactly-once batches on stores that can write only one record atomically, such as HBase,
 * Couchbase and a folder of files.
 *
 * <p>{@link io.twinbase.spi.nontransactional.NonTransactionalWriter} holds the protocol and its
 * design note. A connector supplies its conditional writes as a {@link
 * io.twinbase.spi.nontransactional.ConditionalWriteBatch}, and the stored form of its receipt as a
 * {@link io.twinbase.spi.nontransactional.ReceiptStorage}.
 */
package io.twinbase.spi.nontransactional;
