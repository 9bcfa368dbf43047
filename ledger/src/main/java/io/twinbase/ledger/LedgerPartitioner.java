package io.twinbase.ledger;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Divides a ledger's records among partitions, or gathers them into one ledger again. The backlogs
 * of reads and writes are dropped, along with the feed positions. The reconciliation scan that
 * follows finds that work again by comparing the stores with the record states.
 */
final class LedgerPartitioner {
  // The tables whose rows belong to a record, and the column that has its key.
  private static final Map<String, String> KEYED =
      Map.ofEntries(
          Map.entry("records", "key"),
          Map.entry("marks", "key"),
          Map.entry("mark_histories", "key"),
          Map.entry("outbox", "key"),
          Map.entry("outbox_needs", "key"),
          Map.entry("links", "record"),
          Map.entry("conflicts", "key"),
          Map.entry("expired_keys", "key"),
          Map.entry("flaws", "key"),
          Map.entry("trash", "key"),
          Map.entry("trash_rows", "record"));
  // Each partition has a full copy of these tables. Any record may refer to a row that a removed
  // mapping gave an alias.
  private static final List<String> COPIED =
      List.of("mappings", "aliases", "expiry_rules", "retired_embeds", "deleted_keys");
  private static final List<String> UNKEYED =
      List.of(
          "stores",
          "tallies",
          "scans",
          "backlog",
          "taken_keys",
          "untried",
          "fan_outs",
          "audits",
          "partial_flows",
          "parked_transactions");
  private static final List<String> PARTITIONED =
      Stream.of(KEYED.keySet(), COPIED, UNKEYED).flatMap(Collection::stream).toList();
  // The queries that summarize, for a reader, the tables that have a row in each partition.
  private static final Map<String, String> SUMMARIES =
      Map.of(
          "tallies",
          "SELECT mapping, sum(records)::bigint AS records FROM (%s) parts GROUP BY mapping",
          "scans",
          "SELECT lane, bool_and(in_store) AS in_store, NULL::bytea AS last, sum(done) AS done,"
              + " sum(total) AS total, min(since) AS since, min(stage) AS stage,"
              + " bool_and(keys_only) AS keys_only FROM (%s) parts GROUP BY lane",
          "audits",
          "SELECT lane, bool_and(in_store) AS in_store, NULL::bytea AS last, sum(visited) AS"
              + " visited, sum(edits_so_far) AS edits_so_far, min(began_at) AS began_at, CASE WHEN"
              + " bool_and(last_pass_at IS NOT NULL) THEN min(last_pass_at) END AS last_pass_at,"
              + " sum(missed) AS missed, bool_or(repairing) AS repairing, sum(counted_ahead) AS"
              + " counted_ahead, sum(edits) AS edits FROM (%s) parts GROUP BY lane",
          "mappings",
          "SELECT DISTINCT ON (id) * FROM (%s) parts ORDER BY id, array_position("
              + Stream.of(MappingStateTable.Cause.values())
                  .map(Enum::name)
                  .collect(joining(",", "'{", "}'::text[]"))
              + ", cause) DESC NULLS LAST, task = 'REMOVED', task = 'FOLLOW'");

  private final PostgresLedgerConnection db;
  private final PostgresSchemaNames schemas;

  LedgerPartitioner(PostgresLedgerConnection db, PostgresSchemaNames schemas) {
    this.db = db;
    this.schemas = schemas;
  }

  void split(int partitions) {
    int before = PostgresLedgerManager.splitIn(db).partitions();
    if (db.count(
            "SELECT count(*) FROM "
                + (before > 0 ? schemas.union() : schemas.main())
                + ".stores WHERE intended > 0")
        > 0) {
      throw Problem.setup(
          "Cannot split or join the ledger: the sync was not shut down cleanly, so it is unknown"
              + " whether its last write committed.",
          (before > 0
              ? "Start both Kafka Connect connectors, stop them again, and then retry."
              : "Run 'twinbase sync' first."));
    }
    if (before > 0) {
      gather(before);
    }
    if (partitions > 0) {
      shareOut(partitions);
    }
    // This comes last, because the leases cannot be renewed while their rows are locked.
    db.update("DELETE FROM leases WHERE part >= 0");
    db.update("INSERT INTO leases SELECT generate_series(0, ?)", partitions - 1);
    db.update(
        "DELETE FROM notes WHERE name LIKE 'holdups%' OR name LIKE 'requests%' OR name = 'relay'");
    db.update(
        "UPDATE ledger SET partitions = ?1, most_partitions = greatest(most_partitions, ?1), era ="
            + " ?2",
        partitions,
        ThreadLocalRandom.current().nextLong());
  }

  private void gather(int partitions) {
    db.update("TRUNCATE mappings, aliases, expiry_rules, scans, audits, lost_rows");
    Stream.of(KEYED.keySet(), COPIED, List.of("tallies", "audits"))
        .flatMap(Collection::stream)
        .forEach(
            table ->
                db.update(
                    "INSERT INTO "
                        + table
                        + " SELECT * FROM "
                        + schemas.union()
                        + "."
                        + table
                        + " ON CONFLICT DO NOTHING"));
    db.update("UPDATE stores SET position = NULL");
    abandonAuditPasses();
    db.update("UPDATE departures SET part = ?", PartitionKeyFilter.ALL.index());
    db.update("DROP SCHEMA " + schemas.union() + " CASCADE");
    for (int index = 0; index < partitions; index++) {
      db.update("DROP SCHEMA " + schemas.partition(index) + " CASCADE");
    }
  }

  private void shareOut(int partitions) {
    findOwners(partitions);
    addMissingTables(partitions);
    db.update("DELETE FROM departures WHERE NOT EXISTS (SELECT FROM owners WHERE owned = record)");
    db.update("UPDATE departures SET part = owners.part FROM owners WHERE owned = record");
    for (int index = 0; index < partitions; index++) {
      String schema = schemas.partition(index);
      for (Map.Entry<String, String> table : KEYED.entrySet()) {
        db.update(
            "INSERT INTO %s.%2$s SELECT %2$s.* FROM %2$s JOIN owners ON owned = %3$s WHERE part = %4$s"
                .formatted(schema, table.getKey(), table.getValue(), index));
      }
      COPIED.forEach(
          table -> db.update("INSERT INTO " + schema + "." + table + " SELECT * FROM " + table));
      db.update(
          "INSERT INTO "
              + schema
              + ".tallies SELECT mapping, count(*) FROM "
              + schema
              + ".records GROUP BY mapping");
    }
    // The first partition carries on the counts of missed changes.
    abandonAuditPasses();
    db.update("INSERT INTO " + schemas.partition(0) + ".audits SELECT * FROM audits");
    db.update(
        "TRUNCATE tallies, scans, backlog, taken_keys, untried, fan_outs, audits, "
            + String.join(", ", KEYED.keySet()));
  }

  /** A pass over one share of the records says nothing of another share. */
  private void abandonAuditPasses() {
    db.update("UPDATE audits SET in_store = NULL, last = NULL, counted_ahead = 0");
  }

  /** Creates each partition's tables, and the views over them, unless they exist. */
  void addMissingTables(int partitions) {
    if (partitions == 0) {
      return;
    }
    List<String> parts = IntStream.range(0, partitions).mapToObj(schemas::partition).toList();
    Stream.concat(parts.stream(), Stream.of(schemas.union()))
        .filter(schema -> db.count("SELECT count(to_regnamespace(?))", schema) == 0)
        .forEach(schema -> db.update("CREATE SCHEMA " + schema));
    for (String table : PARTITIONED) {
      if (db.count("SELECT count(to_regclass(?))", schemas.union() + "." + table) > 0) {
        continue;
      }
      // Their defaults use the main tables' sequences, so no two conflicts get the same id.
      parts.forEach(
          schema ->
              db.update(
                  "CREATE TABLE " + schema + "." + table + " (LIKE " + table + " INCLUDING ALL)"));
      String union =
          parts.stream()
              .map(schema -> "SELECT * FROM " + schema + "." + table)
              .collect(joining(" UNION ALL "));
      db.update(
          "CREATE VIEW "
              + schemas.union()
              + "."
              + table
              + " AS "
              + SUMMARIES.getOrDefault(table, "%s").formatted(union));
    }
  }

  private void findOwners(int partitions) {
    db.update(
        "SET LOCAL enable_seqscan = on; CREATE TEMP TABLE owners (part integer, owned bytea) ON"
            + " COMMIT DROP");
    Map<Integer, List<List<byte[]>>> unsaved = new HashMap<>();
    BiConsumer<Integer, List<List<byte[]>>> save =
        (part, keys) -> {
          db.updateRows("INSERT INTO owners VALUES %s", part, keys);
          keys.clear();
        };
    db.stream(
        KEYED.entrySet().stream()
            .map(table -> "SELECT " + table.getValue() + " FROM " + table.getKey())
            .collect(joining(" UNION ")),
        row -> Map.entry(PartitionKeyFilter.ownerOf(db.key(row, 1), partitions), row.getBytes(1)),
        owned -> {
          List<List<byte[]>> keys =
              unsaved.computeIfAbsent(owned.getKey(), unused -> new ArrayList<>());
          keys.add(List.of(owned.getValue()));
          if (keys.size() == 1024) {
            save.accept(owned.getKey(), keys);
          }
        });
    unsaved.forEach(save);
    db.update("ANALYZE owners");
  }
}
