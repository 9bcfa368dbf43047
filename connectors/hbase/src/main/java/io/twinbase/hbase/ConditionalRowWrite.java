package io.twinbase.hbase;

import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A write that lands only on a row as it was read.
 *
 * @param read all of the row's cells
 * @param cells those to put, and with null to delete; null to delete all of the family
 */
@SuppressWarnings("ArrayRecordComponent") // HBase takes arrays, and no change is compared.
record ConditionalRowWrite(
    byte[] family, Value.Bytes row, Result read, @Nullable Map<String, byte @Nullable []> cells) {
  boolean isInsert() {
    return read.isEmpty() || read.getFamilyMap(family).isEmpty();
  }

  /** Whether it puts a cell that was not there, and may have been deleted just now. */
  boolean addsMissingCell() {
    return cells != null
        && cells.entrySet().stream()
            .anyMatch(
                cell ->
                    cell.getValue() != null
                        && !read.containsColumn(family, Bytes.toBytes(cell.getKey())));
  }

  /** That each cell is as it was, and that none has been added but those of a writer's own. */
  FilterList condition(List<byte[]> own) {
    FilterList known = new FilterList(FilterList.Operator.MUST_PASS_ONE);
    FilterList all = new FilterList();
    own.forEach(
        qualifier ->
            known.addFilter(
                new QualifierFilter(CompareOperator.EQUAL, new BinaryComparator(qualifier))));
    for (Cell cell : read.isEmpty() ? List.<Cell>of() : read.listCells()) {
      known.addFilter(
          new QualifierFilter(
              CompareOperator.EQUAL, new BinaryComparator(CellUtil.cloneQualifier(cell))));
      if (CellUtil.matchingFamily(cell, family)) {
        all.addFilter(holds(family, CellUtil.cloneQualifier(cell), CellUtil.cloneValue(cell)));
      }
    }
    all.addFilter(new SkipFilter(known));
    return all;
  }

  static Filter holds(byte[] family, byte[] qualifier, byte[] value) {
    SingleColumnValueFilter filter =
        new SingleColumnValueFilter(family, qualifier, CompareOperator.EQUAL, value);
    filter.setFilterIfMissing(true);
    return filter;
  }

  /** Adds its cells to a put, and gives all that has to be done. */
  List<Mutation> mutations(Put put) {
    // A cell from a clock that is ahead would hide one with the server's time.
    long newest =
        read.isEmpty()
            ? 0
            : read.listCells().stream().mapToLong(Cell::getTimestamp).max().orElse(0);
    long time = newest > System.currentTimeMillis() ? newest + 1 : HConstants.LATEST_TIMESTAMP;
    Delete delete = new Delete(row.value());
    if (cells == null) {
      delete.addFamily(family, time);
    } else {
      cells.forEach(
          (qualifier, value) -> {
            if (value == null) {
              delete.addColumns(family, Bytes.toBytes(qualifier), time);
            } else {
              put.addColumn(family, Bytes.toBytes(qualifier), time, value);
            }
          });
    }
    return delete.isEmpty() ? List.of(put) : List.of(put, delete);
  }
}
