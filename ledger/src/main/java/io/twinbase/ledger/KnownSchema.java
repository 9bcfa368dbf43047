package io.twinbase.ledger;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A mapping's tables as they were when it last fitted them. Unlike a change to its {@link
 * MappingLayout}, a change to this does not touch its records.
 *
 * @param tables every column of each table in the table's order, mapped or not
 * @param mappingAllColumns the paths of the nodes that mapped every column
 */
public record KnownSchema(
    Map<String, List<KnownColumn>> tables, List<List<String>> mappingAllColumns) {
  public static final KnownSchema NONE = new KnownSchema(Map.of(), List.of());

  public List<KnownColumn> columnsOf(String table) {
    return tables.getOrDefault(table, List.of());
  }

  /** The column whose values the ledger keeps under a name. */
  public Optional<KnownColumn> recordedAs(String table, String recordName) {
    return columnsOf(table).stream()
        .filter(column -> column.nameHistory().recordName().equals(recordName))
        .findFirst();
  }

  void encode(LedgerEncoder out) {
    out.each(
        tables.entrySet(),
        table -> {
          out.text(table.getKey());
          out.each(table.getValue(), column -> column.encode(out));
        });
    out.each(mappingAllColumns, path -> out.each(path, out::text));
  }

  /** Decodes a schema. Ledgers of earlier formats have none. */
  static KnownSchema decode(LedgerDecoder in) {
    if (!in.hasMore()) {
      return NONE;
    }
    Map<String, List<KnownColumn>> tables = new LinkedHashMap<>();
    in.each(() -> Map.entry(in.text(), in.each(() -> KnownColumn.decode(in))))
        .forEach(table -> tables.put(table.getKey(), table.getValue()));
    return new KnownSchema(tables, in.each(() -> in.each(in::text)));
  }
}
