package io.twinbase.engine.sync;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.DeletePolicy;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.ExpiredDocuments;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Expiry;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the mappings whose documents expire, and that have to say what becomes of the rows. */
public final class ExpiryCheck {
  private ExpiryCheck() {}

  /** By mapping, the request for the setting {@code expired}. */
  static Map<String, Problem> problems(Stores stores, Wiring wiring) {
    Map<String, Problem> problems = new LinkedHashMap<>();
    for (Wired wired : wiring.mappings()) {
      Mapping mapping = wired.mapping();
      if (mapping.deletes().expired() == null
          && stores.all().containsKey(mapping.store(mapping.columnSide().other()))) {
        rulesOf(wired).stream()
            .filter(rule -> rule.evidence() != Expiry.Evidence.EVENT && needsSetting(mapping, rule))
            .findFirst()
            .ifPresent(rule -> problems.put(mapping.name(), problem(mapping, rule)));
      }
    }
    return problems;
  }

  /** Asks the store for the rules of a mapping's collection, if changes replicate from there. */
  public static List<Expiry> rulesOf(Wired wired) {
    Mapping mapping = wired.mapping();
    Side side = mapping.columnSide().other();
    return mapping.sends(side) && wired.endpoints().get(side).store() instanceof DocumentStore store
        ? Stores.at(mapping.store(side), () -> store.expiries(mapping.documents()))
        : List.of();
  }

  /** Where deletes are reverted, a document with an old date would expire again without end. */
  static boolean needsSetting(Mapping mapping, Expiry rule) {
    return mapping.deletes().expired() == null
        && (mapping.root().allows(Operation.DELETE)
            || (!mapping.oneWay() && rule.evidence() == Expiry.Evidence.DATE));
  }

  static Problem problem(Mapping mapping, Expiry rule) {
    return Problem.setup(
        "Documents expire in "
            + mapping.places().get(mapping.columnSide().other())
            + ", through "
            + rule.cause()
            + ", and mapping "
            + mapping.name()
            + " does not say what becomes of their rows.",
        "Add 'expired: keep' to the mapping to keep the rows, or 'expired: delete' to delete"
            + " them.");
  }

  public static boolean keepsRows(Mapping mapping) {
    return mapping.deletes().expired() == DeletePolicy.Expired.KEEP;
  }

  /**
   * Whether a rule may have removed a record's document by a moment on the store's clock.
   *
   * @param announced whether the feed reported the document as deleted
   */
  public static boolean mayHaveRemoved(
      Expiry rule, Mapping mapping, Entry entry, Instant moment, boolean announced) {
    return switch (rule.evidence()) {
      case DATE ->
          ExpiredDocuments.mayBeDated(mapping, entry, rule.field(), moment.minus(rule.after()));
      case NONE -> true;
      case NO_EVENT, EVENT -> !announced;
    };
  }
}
