package io.twinbase.engine.plan;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.kernel.mapping.DocumentExpiryEffects;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.spi.ExpiryRule;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Finds the mappings whose documents can expire but that lack the {@code expired} setting, which
 * says what happens to the rows.
 */
final class MissingExpirySettingCheck {
  private MissingExpirySettingCheck() {}

  /** Returns, by mapping name, the problem that asks for the {@code expired} setting. */
  static Map<String, Problem> problems(OpenStores stores, ValidatedMappingSet mappingSet) {
    Map<String, Problem> problems = new LinkedHashMap<>();
    for (StoreBoundMapping plan : mappingSet.mappings()) {
      Mapping mapping = plan.mapping();
      if (mapping.deletes().expired() == null
          && stores.all().containsKey(mapping.store(mapping.columnSide().other()))) {
        DocumentExpiryEffects.rulesOf(plan).stream()
            .filter(
                rule ->
                    rule.evidence() != ExpiryRule.Evidence.EVENT
                        && DocumentExpiryEffects.needsSetting(mapping, rule))
            .findFirst()
            .ifPresent(
                rule -> problems.put(mapping.name(), DocumentExpiryEffects.problem(mapping, rule)));
      }
    }
    return problems;
  }
}
