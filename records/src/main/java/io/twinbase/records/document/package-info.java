/**
 * Reads and writes records as the documents of one collection. Read {@link
 * io.twinbase.records.document.DocumentEndpoint} first. It patches a document instead of replacing
 * it, so that unmapped fields survive.
 */
package io.twinbase.records.document;
