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
 * @param fields the fields that either side has, up to a limit
 * @param fieldCount the number of fields, including those beyond the limit
 */
public record SideBySideRecordComparison(
    String mapping,
    Value key,
    PerSide<SideResult> sides,
    List<FieldComparison> fields,
    int fieldCount,
    List<RecordDifference> differences) {
  /**
   * What one side has under the key.
   *
   * @param remark why the record cannot be read there, or is not part of the mapping
   */
  public record SideResult(Place place, boolean found, @Nullable String remark) {}

  /** One field. A side that lacks its row has no value. */
  public record FieldComparison(String field, PerSide<Optional<Value>> values, boolean differs) {}
}
