package io.twinbase.hbase;

import io.twinbase.core.value.Key;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.GatewayDocumentQuery;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.jspecify.annotations.Nullable;

/** Reads the rows of one table as documents, by key or by a scan. */
record HbaseTableReader(HbaseConnection connection, HbaseDocumentCodec form) {
  private static final int AT_A_TIME = 500;

  /** The rows under these keys, leaving out those that have no cell. */
  Map<Key, Result> get(Collection<Key> keys, UnaryOperator<Get> narrowing) {
    Map<Key, Get> gets = new LinkedHashMap<>();
    keys.forEach(
        key -> form.keys.rowOf(key).ifPresent(row -> gets.put(key, narrowing.apply(new Get(row)))));
    Map<Key, Result> rows = new LinkedHashMap<>();
    connection
        .read(form.dataset.name(), table -> table.get(List.copyOf(gets.values())))
        .ifPresent(
            results -> {
              Iterator<Result> each = List.of(results).iterator();
              gets.keySet().forEach(key -> rows.put(key, each.next()));
            });
    rows.values().removeIf(Result::isEmpty);
    return rows;
  }

  Map<Key, DocumentStore.ReadResult> documents(Map<Key, Result> rows, ReadSizeLimiter limiter) {
    Map<Key, DocumentStore.ReadResult> readResult = new LinkedHashMap<>();
    rows.forEach(
        (key, row) -> {
          limiter.add(1, Result.getTotalSizeOfCells(row));
          form.documentOf(row).ifPresent(document -> readResult.put(key, document));
        });
    return readResult;
  }

  Map<Key, DocumentStore.ReadResult> read(Collection<Key> keys) {
    ReadSizeLimiter limiter = new ReadSizeLimiter(keys.size());
    Map<Key, DocumentStore.ReadResult> readResult = new LinkedHashMap<>();
    pages(List.copyOf(keys))
        .forEach(
            page ->
                readResult.putAll(
                    documents(get(page, get -> get.addFamily(form.family)), limiter)));
    return readResult;
  }

  private static Stream<List<Key>> pages(List<Key> keys) {
    return IntStream.iterate(0, start -> start < keys.size(), start -> start + AT_A_TIME)
        .mapToObj(start -> keys.subList(start, Math.min(keys.size(), start + AT_A_TIME)));
  }

  Set<Key> existing(Collection<Key> keys) {
    return get(keys, get -> get.addFamily(form.family).setFilter(onlyKeys())).keySet();
  }

  private static Filter onlyKeys() {
    return new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter());
  }

  List<Key> keysAfter(@Nullable Key after, int limit) {
    Scan scan =
        new Scan()
            .addFamily(form.family)
            .setFilter(onlyKeys())
            .setLimit(limit)
            .setCacheBlocks(false);
    Optional.ofNullable(after)
        .flatMap(form.keys::rowOf)
        .ifPresent(row -> scan.withStartRow(row, false));
    try (Stream<Result> rows = connection.scan(form.dataset.name(), scan)) {
      return rows.map(row -> form.keys.keyOf(row.getRow())).toList();
    }
  }

  Stream<Map.Entry<Key, DocumentStore.ReadResult>> find(GatewayDocumentQuery query) {
    HbaseQueryPushdown pushdown = new HbaseQueryPushdown(form, query);
    List<Key> keys = query.keys();
    Stream<Result> rows =
        keys == null
            ? connection.scan(form.dataset.name(), pushdown.scan())
            : pages(keys)
                .flatMap(
                    page ->
                        get(page, get -> get.addFamily(form.family).setFilter(pushdown.filter()))
                            .values()
                            .stream());
    return rows.map(
        row -> Map.entry(form.keys.keyOf(row.getRow()), form.documentOf(row).orElseThrow()));
  }
}
