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
 * Marks that travel through replication behind all earlier edits. Each region gets one, as the
 * delete of a cell that was never there.
 */
final class Barriers {
  private final Cluster cluster;
  private final byte[] family;
  private final Map<String, Set<Mark>> awaited = new ConcurrentHashMap<>();

  private record Mark(String table, Value.Bytes row) {}

  Barriers(Cluster cluster, byte[] family) {
    this.cluster = cluster;
    this.family = family;
  }

  BooleanSupplier raise(Collection<String> tables) {
    String name = ChangeLog.BARRIER + UUID.randomUUID();
    Set<Mark> marks = ConcurrentHashMap.newKeySet();
    for (String table : tables) {
      for (RegionInfo region : cluster.ask(admin -> admin.getRegions(cluster.name(table)))) {
        marks.add(
            new Mark(
                table,
                new Value.Bytes(
                    region.getStartKey().length == 0 ? new byte[1] : region.getStartKey())));
      }
    }
    awaited.values().removeIf(Set::isEmpty);
    Map<String, List<Delete>> deletes =
        marks.stream()
            .collect(
                Collectors.groupingBy(
                    Mark::table,
                    Collectors.mapping(
                        mark ->
                            new Delete(mark.row().value()).addColumns(family, Bytes.toBytes(name)),
                        Collectors.toCollection(ArrayList::new))));
    awaited.put(name, marks);
    deletes.forEach((table, its) -> cluster.write(table, open -> open.delete(its)));
    return marks::isEmpty;
  }

  void heard(ChangeLog.Line line) {
    Optional.ofNullable(awaited.get(line.barrier()))
        .ifPresent(marks -> marks.remove(new Mark(line.table(), line.row())));
  }

  /** For when they may have been lost, and all is read again anyway. */
  void dropAll() {
    awaited.values().forEach(Set::clear);
  }
}
