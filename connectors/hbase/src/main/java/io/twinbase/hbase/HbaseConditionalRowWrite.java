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
 * A write that commits only if its row is still as it was read.
 *
 * @param read all of the row's cells, as they were read
 * @param cells the cells to put, in which a null value deletes the cell; null to delete the whole
 *     family
 */
@SuppressWarnings("ArrayRecordComponent") // HBase takes arrays, and no change is compared.
record HbaseConditionalRowWrite(
    byte[] family, Value.Bytes row, Result read, @Nullable Map<String, byte @Nullable []> cells) {
  boolean isInsert() {
    return read.isEmpty() || read.getFamilyMap(family).isEmpty();
  }

  /** Whether the write puts a cell that was missing, and so may have been deleted a moment ago. */
  boolean addsMissingCell() {
    return cells != null
        && cells.entrySet().stream()
            .anyMatch(
                cell ->
                    cell.getValue() != null
                        && !read.containsColumn(family, Bytes.toBytes(cell.getKey())));
  }

  /**
   * A filter that passes if each cell is unchanged, and none was added except under the {@code own}
   * qualifiers.
   */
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

  /**
   * Adds this write's cells to a put, and returns that put with the delete that is needed, if any.
   */
  List<Mutation> mutations(Put put) {
    // A cell with a timestamp in the future would hide a newer cell that has the server's time.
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
