package io.twinbase.kernel.transaction;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Holds the {@link TransactionFlow}s of one session. */
public final class TransactionFlows {
  private final Map<MappingSide, TransactionFlow> bySource = new LinkedHashMap<>();

  /** A mapping within one store has a flow for each direction, which {@code from} tells apart. */
  private record Route(String source, String target, @Nullable Side from) {
    static Route of(MappingSide source) {
      String target = source.opposite().store();
      return new Route(
          source.store(), target, target.equals(source.store()) ? source.side() : null);
    }
  }

  /** Creates the flows of the mappings whose stores allow that. This must precede all capture. */
  public void register(MappingRegistry registry) {
    registry
        .sides()
        .filter(side -> side.sends() && TransactionSupport.obstacle(side).isEmpty())
        .collect(Collectors.groupingBy(Route::of, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(TransactionFlow::new)
        .forEach(flow -> flow.sides().forEach(side -> bySource.put(side, flow)));
  }

  /** Returns the flow of the edits that are made on a side, if their transactions can be whole. */
  public Optional<TransactionFlow> from(MappingSide source) {
    return Optional.ofNullable(bySource.get(source));
  }

  /** Notes a conflict, which splits the transactions whose edit has not won it. */
  public void noteConflict(RunningMapping running, Key key, Conflict conflict) {
    if (conflict.kind() == Conflict.Kind.EDIT
        || conflict.kind() == Conflict.Kind.DELETE
        || conflict.kind() == Conflict.Kind.CLASH) {
      for (MappingSide side : running.sides()) {
        if (side.side() != conflict.winner()) {
          from(side)
              .filter(flow -> !flow.hasFallenBack())
              .ifPresent(flow -> flow.transactions().noteConflict(side.opposite().target(key)));
        }
      }
    }
  }
}
