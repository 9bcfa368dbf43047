package io.twinbase.engine.plan;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.kernel.mapping.DocumentExpiryRules;
import io.twinbase.kernel.mapping.MappingPlan;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.spi.ExpiryRule;
import java.util.LinkedHashMap;
import java.util.Map;

/** Finds the mappings whose documents expire, and that have to say what becomes of the rows. */
final class ExpiryCheck {
  private ExpiryCheck() {}

  /** By mapping, the request for the setting {@code expired}. */
  static Map<String, Problem> problems(OpenStores stores, SyncPlan syncPlan) {
    Map<String, Problem> problems = new LinkedHashMap<>();
    for (MappingPlan plan : syncPlan.mappings()) {
      Mapping mapping = plan.mapping();
      if (mapping.deletes().expired() == null
          && stores.all().containsKey(mapping.store(mapping.columnSide().other()))) {
        DocumentExpiryRules.rulesOf(plan).stream()
            .filter(
                rule ->
                    rule.evidence() != ExpiryRule.Evidence.EVENT
                        && DocumentExpiryRules.needsSetting(mapping, rule))
            .findFirst()
            .ifPresent(
                rule -> problems.put(mapping.name(), DocumentExpiryRules.problem(mapping, rule)));
      }
    }
    return problems;
  }
}
