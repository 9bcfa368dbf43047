package io.twinbase.folder;

import io.twinbase.core.value.Value;
import org.jspecify.annotations.Nullable;

/**
 * A write of one file, which commits only if the file is still as it was read.
 *
 * @param expected the content that the file must have; null if the file must not exist
 * @param replacement the new content; null to delete the file
 */
record ConditionalFileWrite(
    String name, Value.@Nullable Bytes expected, Value.@Nullable Bytes replacement) {}
