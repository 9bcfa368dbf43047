package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.GatewaySpec;
import io.twinbase.engine.SyncRunner;
import io.twinbase.gateway.query.QueryExecutor;
import io.twinbase.gateway.sql.SessionTimeZoneConverter;
import io.twinbase.gateway.sql.SqlBackendPool;
import io.twinbase.ledger.SwitchedMappingTable;
import io.twinbase.migration.SwitchControl;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** Which tables are switched, and all that the gateway's connections share of those. */
public final class TableRoutingRegistry implements AutoCloseable {
  public final SqlBackendPool backendPool;
  public final SwitchControl switchControl;
  public final TableDefinitionCache definitions;
  public final ReverseSyncBacklog backlog = new ReverseSyncBacklog(this);
  final TransactionLockManager locks = new TransactionLockManager();
  final QueryExecutor queryExecutor = new QueryExecutor();
  final SessionTimeZoneConverter zones = new SessionTimeZoneConverter();
  final GatewayRecoveryLog recoveryLog;
  final AtomicDocumentCommitter committer;
  private final SyncRunner runner;
  private final Map<String, AutoIncrementAllocator> allocators = new ConcurrentHashMap<>();
  private final GatewaySpec first;

  /** By table, its mapping. */
  private volatile Map<String, String> switched;

  private final Map<String, Instant> returns =
      new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);

  public TableRoutingRegistry(SyncRunner runner) {
    this.runner = runner;
    switchControl = runner.switchControl();
    first = requireNonNull(runner.twinbase().config().gateway());
    backendPool =
        new SqlBackendPool(
            first.store().text(), () -> runner.twinbase().open(first.store().text()));
    definitions = new TableDefinitionCache(runner, backendPool, this::maxWriteWait);
    recoveryLog = new GatewayRecoveryLog(runner.twinbase().config());
    committer = new AtomicDocumentCommitter(this);
    switched =
        runner.twinbase().switched().stream()
            .collect(
                Collectors.toMap(
                    SwitchedMappingTable.SwitchedMapping::table,
                    SwitchedMappingTable.SwitchedMapping::mapping));
  }

  public String storeName() {
    return first.store().text();
  }

  /** How long a write may wait. */
  public Duration maxWriteWait() {
    return requireNonNullElse(runner.twinbase().config().gateway(), first).writeTimeout();
  }

  /** By table, its mapping. */
  public Map<String, String> switched() {
    return switched;
  }

  /** Whether a table has been switched back since then. */
  public boolean wasSwitchedBackSince(String table, Instant then) {
    return returns.getOrDefault(table, Instant.EPOCH).isAfter(then);
  }

  /** The ledger has this already, and the tables are the same on both sides. */
  public void reroute(Map<String, String> mappings, boolean toDocuments) {
    Map<String, String> next = new HashMap<>(switched);
    mappings.keySet().forEach(table -> backlog.of(table).clear());
    if (toDocuments) {
      next.putAll(mappings);
    } else {
      next.keySet().removeAll(mappings.keySet());
      mappings.keySet().forEach(table -> returns.put(table, Instant.now()));
    }
    switched = next;
  }

  /** For tables that the gateway makes no more keys for. */
  public void releaseReservedKeys(Collection<String> tables) {
    tables.forEach(table -> allocator(table).releaseReservedKeys());
  }

  /** The table's own spelling of a name, if it is switched. */
  public Optional<String> switchedAs(String name) {
    Map<String, String> now = switched;
    return now.containsKey(name)
        ? Optional.of(name)
        : now.keySet().stream()
            .filter(table -> table.equalsIgnoreCase(name) && definitions.schema().same(table, name))
            .findFirst();
  }

  AutoIncrementAllocator allocator(String table) {
    return allocators.computeIfAbsent(
        table, unused -> new AutoIncrementAllocator(table, backendPool, recoveryLog));
  }

  @Override
  public void close() {
    allocators.values().forEach(AutoIncrementAllocator::releaseReservedKeys);
    definitions.close();
    backendPool.close();
    recoveryLog.close();
  }
}
