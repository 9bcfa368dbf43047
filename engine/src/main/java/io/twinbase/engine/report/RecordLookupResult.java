package io.twinbase.engine.report;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One record, as both sides hold it now.
 *
 * @param fields the first of those that either side has
 * @param fieldCount how many there are
 */
public record RecordLookupResult(
    String mapping,
    Value key,
    PerSide<SideResult> sides,
    List<FieldComparison> fields,
    int fieldCount,
    List<RecordDifference> differences) {
  /**
   * What one side has under the key.
   *
   * @param remark why it cannot be read, or does not count
   */
  public record SideResult(Place place, boolean found, @Nullable String remark) {}

  /** One field. A side that lacks its row has no value. */
  public record FieldComparison(String field, PerSide<Optional<Value>> values, boolean differs) {}
}
