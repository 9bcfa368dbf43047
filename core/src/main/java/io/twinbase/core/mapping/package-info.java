/**
 * Describes how a tree of tables corresponds to a document, and converts between documents and
 * record contents. Read {@link io.twinbase.core.mapping.Mapping} first. {@link
 * io.twinbase.core.mapping.DocumentToRecordConverter} reads a document, and {@link
 * io.twinbase.core.mapping.DocumentPatcher} writes changes back into it.
 */
package io.twinbase.core.mapping;
