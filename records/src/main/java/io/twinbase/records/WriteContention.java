package io.twinbase.records;

import io.twinbase.core.value.Key;
import java.util.List;

/**
 * What earlier attempts have shown of the applications that use a part's records.
 *
 * @param hadWriteConflict whether an attempt has failed because of an application's lock or edit
 * @param busiest the records that applications have edited since then, most often first
 */
public record WriteContention(boolean hadWriteConflict, List<Key> busiest) {
  public static final WriteContention NONE = new WriteContention(false, List.of());
}
