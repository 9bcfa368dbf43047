package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.fault.Waits;
import io.twinbase.gateway.value.Datum;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Locks on names, first come first served, which the gateway's transactions hold until they end.
 */
final class Locks {
  private final Map<Name, List<Claim>> lines = new HashMap<>();
  private final Map<Transaction, Claim> waiting = new HashMap<>();
  private final Map<Transaction, List<Claim>> owned = new HashMap<>();

  /** Any number may hold one in the same mode, unless that is {@code ALONE}. */
  enum Mode {
    ALONE,
    FROM_DOCUMENTS,
    FROM_SQL
  }

  /** Some values of an index, or with none all of a foreign key. */
  record Name(String table, List<String> columns, List<@Nullable Datum> values) {}

  private record Claim(Transaction owner, Name name, Mode mode) {}

  /**
   * Says whether it is new to its owner. Throws a {@link SqlFault} after waiting too long, and in a
   * deadlock.
   */
  synchronized boolean take(Transaction owner, Name name, Mode mode, Duration patience) {
    List<Claim> line = lines.computeIfAbsent(name, unused -> new ArrayList<>());
    if (line.stream()
        .anyMatch(
            held ->
                held.owner().equals(owner) && (held.mode() == mode || held.mode() == Mode.ALONE))) {
      return false;
    }
    Claim claim = new Claim(owner, name, mode);
    line.add(claim);
    waiting.put(owner, claim);
    try {
      for (Instant deadline = Instant.now().plus(patience);
          blockers(claim).findAny().isPresent(); ) {
        if (leadsTo(owner, claim, new HashSet<>())) {
          throw SqlFault.restart("Deadlock found when trying to get lock");
        } else if (!Waits.until(deadline, this)) {
          throw SqlFault.timeout("another transaction holds a row of " + name.table());
        }
      }
    } catch (SqlFault fault) {
      drop(claim);
      throw fault;
    } finally {
      waiting.remove(owner);
    }
    owned.computeIfAbsent(owner, unused -> new ArrayList<>()).add(claim);
    return true;
  }

  /** One that holds the name already does not queue behind those that wait for it. */
  private Stream<Transaction> blockers(Claim claim) {
    List<Claim> line = requireNonNull(lines.get(claim.name()));
    List<Claim> ahead = line.subList(0, line.indexOf(claim));
    boolean holds = ahead.stream().anyMatch(other -> other.owner().equals(claim.owner()));
    return ahead.stream()
        .filter(
            other ->
                !other.owner().equals(claim.owner())
                    && (other.mode() != claim.mode() || claim.mode() == Mode.ALONE)
                    && !(holds && other.equals(waiting.get(other.owner()))))
        .map(Claim::owner);
  }

  private boolean leadsTo(Transaction sought, Claim from, Set<Transaction> seen) {
    return blockers(from)
        .anyMatch(
            other ->
                other.equals(sought)
                    || (seen.add(other)
                        && waiting.containsKey(other)
                        && leadsTo(sought, waiting.get(other), seen)));
  }

  private void drop(Claim claim) {
    lines.computeIfPresent(
        claim.name(), (name, line) -> line.remove(claim) && line.isEmpty() ? null : line);
    notifyAll();
  }

  synchronized void release(Transaction owner) {
    requireNonNullElse(owned.remove(owner), List.<Claim>of()).forEach(this::drop);
  }
}
