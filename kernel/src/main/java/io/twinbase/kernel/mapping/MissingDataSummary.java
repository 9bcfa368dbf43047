package io.twinbase.kernel.mapping;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import java.util.Set;

/**
 * Names the losses for which a mapping was paused on one side: the tables or collections that were
 * emptied, and the kinds of row and the fields that went missing. The ledger stores the names.
 */
public record MissingDataSummary(Side side, Set<String> names) {
  static String ofDataset(Side side, String dataset) {
    return side + " dataset " + dataset;
  }

  /** Returns a name for a field that is the same in every record and element. */
  static String ofField(Side side, FieldPath field) {
    return side
        + " field "
        + field.row().steps().stream().map(RowPath.Step::embed).collect(joining("."))
        + " "
        + field.column();
  }

  public boolean hasDataset(String dataset) {
    return names.contains(ofDataset(side, dataset));
  }

  /**
   * Whether the pause covers a field. A pause that an older release stored has no names, and covers
   * every field.
   */
  public boolean hasField(FieldPath field) {
    return names.isEmpty() || names.contains(ofField(side, field));
  }
}
