package io.twinbase.folder;

import io.twinbase.core.value.Value;
import org.jspecify.annotations.Nullable;

/**
 * One file's change.
 *
 * @param expected what it must hold for the change to land; null if it must not exist
 * @param replacement null to delete it
 */
record ConditionalFileWrite(
    String name, Value.@Nullable Bytes expected, Value.@Nullable Bytes replacement) {}
