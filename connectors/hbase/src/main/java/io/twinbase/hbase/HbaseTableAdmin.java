package io.twinbase.hbase;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** Creates tables, and adds Twinbase's column family and replication scope to existing ones. */
final class HbaseTableAdmin {
  /**
   * The name of the table of receipts and change logs, and also of the column family that holds a
   * row's {@link HbaseWriteFencingCells}.
   */
  static final String OWN = "_twinbase";

  static final byte[] OWN_FAMILY = Bytes.toBytes(OWN);
  static final byte[] STATE = Bytes.toBytes("state");
  static final byte[] ENTRIES = Bytes.toBytes("entries");
  private static final Duration LOG_LASTS = Duration.ofDays(7);
  private static final Duration PROOF_LASTS = Duration.ofDays(30);

  private final HbaseConnection connection;
  private final byte[] family;
  private final Set<String> writable = ConcurrentHashMap.newKeySet();

  HbaseTableAdmin(HbaseConnection connection, String family) {
    this.connection = connection;
    this.family = Bytes.toBytes(family);
  }

  /** The names of the namespace's tables, including Twinbase's own. */
  List<String> names() {
    return connection.ask(admin -> List.of(admin.listTableNames())).stream()
        .filter(name -> name.getNamespaceAsString().equals(connection.namespace))
        .map(TableName::getQualifierAsString)
        .sorted()
        .toList();
  }

  Optional<TableDescriptor> describe(String table) {
    return connection.read(table, Table::getDescriptor);
  }

  /** Whether a table has the mapped family, or empty if the table does not exist. */
  Optional<Boolean> hasFamily(String table) {
    return describe(table).map(found -> found.hasColumnFamily(family));
  }

  /** A family that keeps a minimum of versions never loses a cell's latest version to its TTL. */
  boolean hasTimeToLive(String table) {
    return describe(table)
        .map(found -> found.getColumnFamily(family))
        .filter(own -> own.getTimeToLive() != HConstants.FOREVER && own.getMinVersions() == 0)
        .isPresent();
  }

  void createOwnTable() {
    if (describe(OWN).isEmpty()) {
      create(
          OWN,
          List.of(
              ColumnFamilyDescriptorBuilder.of(STATE),
              ColumnFamilyDescriptorBuilder.newBuilder(ENTRIES)
                  .setTimeToLive((int) LOG_LASTS.toSeconds())
                  .build()));
    }
  }

  private void create(String table, List<ColumnFamilyDescriptor> families) {
    connection.administer(
        admin -> {
          try {
            if (!List.of(admin.listNamespaces()).contains(connection.namespace)) {
              admin.createNamespace(NamespaceDescriptor.create(connection.namespace).build());
            }
            admin.createTable(
                TableDescriptorBuilder.newBuilder(connection.name(table))
                    .setColumnFamilies(families)
                    .build());
          } catch (TableExistsException byAnother) {
            // Another process has just created the table.
          }
        });
  }

  private static ColumnFamilyDescriptor ownFamily() {
    return ColumnFamilyDescriptorBuilder.newBuilder(OWN_FAMILY)
        .setKeepDeletedCells(KeepDeletedCells.TRUE)
        .setTimeToLive((int) PROOF_LASTS.toSeconds())
        .build();
  }

  /**
   * Creates the table, or adds Twinbase's family. {@code replicated} applies only to a new table.
   */
  void ensureWritable(String table, boolean replicated) {
    if (writable.contains(table)) {
      return;
    }
    Optional<TableDescriptor> found = describe(table);
    if (found.isEmpty()) {
      create(
          table,
          List.of(
              ColumnFamilyDescriptorBuilder.newBuilder(family)
                  .setScope(
                      replicated
                          ? HConstants.REPLICATION_SCOPE_GLOBAL
                          : HConstants.REPLICATION_SCOPE_LOCAL)
                  .build(),
              ownFamily()));
    } else if (!found.get().hasColumnFamily(OWN_FAMILY)) {
      connection.administer(admin -> admin.addColumnFamily(connection.name(table), ownFamily()));
    }
    writable.add(table);
  }

  boolean isReplicated(String table) {
    return describe(table)
        .map(found -> found.getColumnFamily(family))
        .filter(own -> own.getScope() == HConstants.REPLICATION_SCOPE_GLOBAL)
        .isPresent();
  }

  void enableReplication(String table) {
    writable.remove(table);
    if (describe(table).isEmpty()) {
      ensureWritable(table, true);
    } else if (!isReplicated(table)) {
      ColumnFamilyDescriptor present = describe(table).orElseThrow().getColumnFamily(family);
      connection.administer(
          admin ->
              admin.modifyColumnFamily(
                  connection.name(table),
                  ColumnFamilyDescriptorBuilder.newBuilder(present)
                      .setScope(HConstants.REPLICATION_SCOPE_GLOBAL)
                      .build()));
    }
  }

  /** When a table's oldest region was created, or 0 if the table does not exist. */
  long oldestRegionTime(String table) {
    return connection.ask(admin -> admin.getRegions(connection.name(table))).stream()
        .mapToLong(RegionInfo::getRegionId)
        .min()
        .orElse(0);
  }

  /**
   * Tells a split or a merge from a truncate or a drop. All of them create new regions, but only a
   * split or a merge leaves cells that are older than those regions.
   */
  boolean hasCellBefore(String table, long moment) {
    Scan scan =
        connection
            .read(
                table,
                unused -> new Scan().addFamily(family).setTimeRange(0, moment).setOneRowLimit())
            .orElseThrow();
    try (Stream<Result> rows = connection.scan(table, scan)) {
      return rows.findAny().isPresent();
    }
  }

  /**
   * Removes Twinbase's table and its column families, if no sync has a row left in that table.
   * Returns a description of each thing that it removed.
   */
  List<String> removeOwnIfUnused() {
    try (Stream<Result> rows = connection.scan(OWN, new Scan().setOneRowLimit())) {
      if (rows.findAny().isPresent() || describe(OWN).isEmpty()) {
        return List.of();
      }
    }
    List<String> removed = new ArrayList<>();
    for (String table : names()) {
      if (describe(table).filter(found -> found.hasColumnFamily(OWN_FAMILY)).isPresent()) {
        connection.administer(
            admin -> admin.deleteColumnFamily(connection.name(table), OWN_FAMILY));
        removed.add("column family " + OWN + " of table " + table);
      }
    }
    connection.administer(
        admin -> {
          admin.disableTable(connection.name(OWN));
          admin.deleteTable(connection.name(OWN));
        });
    writable.clear();
    removed.add("table " + OWN);
    return removed;
  }
}
