/**
 * Represents values, rows and keys in one form for every store. Read {@link
 * io.twinbase.core.value.Value} first.
 */
package io.twinbase.core.value;
