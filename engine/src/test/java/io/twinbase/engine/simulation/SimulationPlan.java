package io.twinbase.engine.simulation;

import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * What a seed has chosen to simulate beside the shop's nested orders, sums and trash.
 *
 * @param copiesFirst whether the initial copy is complete before the faults begin
 * @param dialOnly whether the applications only make a few edits to one field, so that the run
 *     often ends in the middle of a conflict
 */
record SimulationPlan(long seed, boolean copiesFirst, boolean dialOnly, Set<Feature> features) {
  /** A workload or a kind of fault that a seed may add. */
  enum Feature {
    GENERATED_KEYS,
    JOURNAL,
    TRASH_RESTORES,
    SILENT_CASCADES,
    POLLING,
    LOST_HISTORY,
    DROPPED_EVENTS,
    PARTIAL_BATCHES,
    CHANGED_MAPPINGS,
    OFFLINE_CLIENT
  }

  static SimulationPlan of(long seed) {
    SplittableRandom random = new SplittableRandom(seed).split();
    boolean dialOnly = random.nextInt(4) == 0;
    boolean copiesFirst = dialOnly || random.nextBoolean();
    // Some seeds take few features, because each feature relaxes a check that it makes impossible.
    double share = dialOnly ? 0 : random.nextDouble(0.1, 0.7);
    Set<Feature> features = EnumSet.allOf(Feature.class);
    features.removeIf(feature -> random.nextDouble() >= share);
    return new SimulationPlan(seed, copiesFirst, dialOnly, features);
  }

  boolean has(Feature feature) {
    return features.contains(feature);
  }

  /** Only a feed that announces every delete can tell a reused key from an edit. */
  boolean announcesEveryDelete() {
    return !has(Feature.POLLING) && !has(Feature.LOST_HISTORY) && !has(Feature.DROPPED_EVENTS);
  }
}
