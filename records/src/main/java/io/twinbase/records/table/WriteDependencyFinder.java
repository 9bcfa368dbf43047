package io.twinbase.records.table;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.records.WriteDependencies;
import io.twinbase.records.WriteDependencies.ConstraintFact;
import io.twinbase.records.WriteDependencies.Kind;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Works out which unique values and parent rows some row changes need, and which they provide. */
public final class WriteDependencyFinder {
  private final Set<ConstraintFact> needs = new LinkedHashSet<>();
  private final Set<ConstraintFact> provides = new LinkedHashSet<>();

  private WriteDependencyFinder() {}

  public static WriteDependencies of(List<PlannedRowChange> changes) {
    WriteDependencyFinder finder = new WriteDependencyFinder();
    changes.forEach(finder::add);
    return new WriteDependencies(finder.needs, finder.provides);
  }

  private void add(PlannedRowChange change) {
    String table = change.table().name();
    for (List<String> columns : change.unique()) {
      change
          .acquiredValue(columns)
          .ifPresent(key -> needs.add(ConstraintFact.of(Kind.VACANT, table, columns, key)));
      change
          .releasedValue(columns)
          .ifPresent(key -> provides.add(ConstraintFact.of(Kind.VACANT, table, columns, key)));
    }
    for (List<String> columns :
        Stream.concat(Stream.of(change.table().key()), change.unique().stream()).toList()) {
      change
          .acquiredValue(columns)
          .ifPresent(key -> provides.add(ConstraintFact.of(Kind.PRESENT, table, columns, key)));
      change
          .releasedValue(columns)
          .ifPresent(key -> needs.add(ConstraintFact.of(Kind.RELEASED, table, columns, key)));
    }
    for (ForeignKey pointer : change.table().foreignKeys()) {
      if (!change.toParent().contains(pointer)) {
        change
            .acquiredValue(pointer.columns())
            .ifPresent(
                key ->
                    needs.add(
                        ConstraintFact.of(
                            Kind.PRESENT, pointer.parent(), pointer.parentColumns(), key)));
        change
            .releasedValue(pointer.columns())
            .ifPresent(
                key ->
                    provides.add(
                        ConstraintFact.of(
                            Kind.RELEASED, pointer.parent(), pointer.parentColumns(), key)));
      }
    }
  }
}
