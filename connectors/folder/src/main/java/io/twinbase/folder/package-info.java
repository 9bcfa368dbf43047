/**
 * The connector for a folder of JSON files, with a subfolder for each collection and a file for
 * each document.
 *
 * <p>{@code FolderStore} is the entry point, and {@code FolderFeed} watches for changed files.
 * {@code FileWriteBatch} and {@code FolderReceiptFile} supply the conditional writes and the stored
 * receipt for {@link io.twinbase.spi.nontransactional.NonTransactionalWriter}.
 */
package io.twinbase.folder;
