package io.twinbase.hbase;

import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Sends barriers through HBase replication. Each region gets the delete of a cell that never
 * existed. Once all of those deletes are in the change log, so is every earlier edit.
 */
final class HbaseCatchUpMarkerSender {
  private final HbaseConnection connection;
  private final byte[] family;
  private final Map<String, Set<BarrierRow>> awaited = new ConcurrentHashMap<>();

  private record BarrierRow(String table, Value.Bytes row) {}

  HbaseCatchUpMarkerSender(HbaseConnection connection, byte[] family) {
    this.connection = connection;
    this.family = family;
  }

  BooleanSupplier raise(Collection<String> tables) {
    String name = HbaseChangeLog.BARRIER + UUID.randomUUID();
    Set<BarrierRow> barrierRows = ConcurrentHashMap.newKeySet();
    for (String table : tables) {
      for (RegionInfo region : connection.ask(admin -> admin.getRegions(connection.name(table)))) {
        barrierRows.add(
            new BarrierRow(
                table,
                new Value.Bytes(
                    region.getStartKey().length == 0 ? new byte[1] : region.getStartKey())));
      }
    }
    awaited.values().removeIf(Set::isEmpty);
    Map<String, List<Delete>> deletes =
        barrierRows.stream()
            .collect(
                Collectors.groupingBy(
                    BarrierRow::table,
                    Collectors.mapping(
                        barrierRow ->
                            new Delete(barrierRow.row().value())
                                .addColumns(family, Bytes.toBytes(name)),
                        Collectors.toCollection(ArrayList::new))));
    awaited.put(name, barrierRows);
    deletes.forEach((table, its) -> connection.write(table, open -> open.delete(its)));
    return barrierRows::isEmpty;
  }

  void onLoggedChange(HbaseChangeLog.LoggedChange loggedChange) {
    Optional.ofNullable(awaited.get(loggedChange.barrier()))
        .ifPresent(
            barrierRows ->
                barrierRows.remove(new BarrierRow(loggedChange.table(), loggedChange.row())));
  }

  /** Stops waiting for all barriers. They may have been lost, and every record is reread anyway. */
  void dropAll() {
    awaited.values().forEach(Set::clear);
  }
}
