package io.twinbase.kernel.mapping;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.records.identity.ForeignKeyReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A mapping between the same two stores whose records another mapping refers to.
 *
 * @param precedes whether its writes go before the other mapping's, which is false in a cycle
 */
public record ParentMapping(
    RunningMapping running, ForeignKeyReference reference, boolean precedes) {
  /** Gives each mapping its parent mappings. The list must be ordered parents first. */
  static void assignParents(List<RunningMapping> runningMappings) {
    Map<Place, List<MappingSide>> tables = new HashMap<>();
    for (RunningMapping running : runningMappings) {
      for (MappingSide mappingSide : running.sides()) {
        Place table = new Place(mappingSide.store(), mappingSide.endpoint().dataset().name());
        tables.computeIfAbsent(table, unused -> new ArrayList<>()).add(mappingSide);
      }
    }
    Set<RunningMapping> earlier = new HashSet<>();
    for (RunningMapping running : runningMappings) {
      MappingSide columns = running.side(running.mapping().columnSide());
      Set<ParentMapping> parents = new LinkedHashSet<>();
      for (ForeignKeyReference reference : ForeignKeyReference.of(running.mapping())) {
        Place table = new Place(columns.store(), reference.parent());
        for (MappingSide mappingSide : tables.getOrDefault(table, List.of())) {
          boolean precedes = earlier.contains(mappingSide.running());
          reference
              .toKey(mappingSide.endpoint().dataset().keyNames())
              .filter(unused -> mappingSide.opposite().store().equals(columns.opposite().store()))
              .ifPresent(
                  byKey -> parents.add(new ParentMapping(mappingSide.running(), byKey, precedes)));
        }
      }
      running.setParents(List.copyOf(parents));
      earlier.add(running);
    }
  }

  /** Returns the parent's side that is in the same store as the child's side. */
  public MappingSide sideInStoreOf(MappingSide child) {
    return running.side(running.mapping().sideOf(child.store()).orElseThrow());
  }

  /** Returns the parent records that a child record refers to. */
  public Set<Key> referencedBy(MappingSide child, Key record, RecordContent content) {
    return reference.referencedBy(
        content, record, child.running().plan().keyResolver(), running.plan().keyResolver());
  }

  /** Returns the states of the parent records that a child record refers to. */
  public Stream<RecordState> statesReferencedBy(
      MappingSide child, Key record, RecordContent content) {
    return reference.statesReferencedBy(
        content, record, child.running().plan().keyResolver(), running.plan().keyResolver());
  }

  /**
   * Like {@link #addedBy}, but returns the references as the child holds them. That needs no alias,
   * which matters because a delete removes the alias.
   */
  public Set<Key> referencesAddedBy(MappingSide child, Key record, RecordWritePlan write) {
    return reference.valuesAddedBy(write, record, child.running().plan().keyResolver());
  }

  /** The parent records that a write makes a child record refer to. */
  public Set<Key> addedBy(MappingSide child, Key record, RecordWritePlan write) {
    return reference.addedBy(
        write, record, child.running().plan().keyResolver(), running.plan().keyResolver());
  }
}
