package io.twinbase.hbase;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.GatewayDocumentQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.jspecify.annotations.Nullable;

/**
 * Translates a query into a scan and a filter, as far as region servers can evaluate the query by
 * comparing bytes. The caller checks the remaining conditions.
 */
record HbaseQueryPushdown(HbaseDocumentCodec form, GatewayDocumentQuery query) {
  private static final int ROWS_AT_A_TIME = 1000;

  /** A scan whose range of row keys follows from the conditions on the key's leading parts. */
  Scan scan() {
    Scan scan = new Scan().addFamily(form.family).setFilter(filter()).setCaching(ROWS_AT_A_TIME);
    List<Value> leading = new ArrayList<>();
    try {
      for (String part : form.dataset.keyNames()) {
        Optional<Value> only = bound(part, GatewayDocumentQuery.Relation.AMONG);
        if (only.isEmpty()) {
          boolean ordered = form.cellCodec.keepsOrder(form.keys.typeOf(leading.size()));
          byte[] first =
              startWith(
                  leading,
                  bound(part, GatewayDocumentQuery.Relation.AT_LEAST).filter(unused -> ordered));
          byte[] last =
              startWith(
                  leading,
                  bound(part, GatewayDocumentQuery.Relation.AT_MOST).filter(unused -> ordered));
          return scan.withStartRow(first)
              .withStopRow(new Scan().setStartStopRowForPrefixScan(last).getStopRow());
        }
        leading.add(only.get());
      }
    } catch (ValueMismatchException noBound) {
      // The bound cannot be encoded, so all rows are scanned.
    }
    return scan;
  }

  private byte[] startWith(List<Value> leading, Optional<Value> next) {
    return form.keys.startOf(Stream.concat(leading.stream(), next.stream()).toList());
  }

  private Optional<Value> bound(String part, GatewayDocumentQuery.Relation relation) {
    return query.conditions().stream()
        .filter(
            each ->
                each.inKey()
                    && each.name().equals(part)
                    && each.relation() == relation
                    && each.values().size() == 1)
        .map(each -> each.values().get(0))
        .findFirst();
  }

  /** The filter for the query's conditions and fields, or null if it would pass everything. */
  @Nullable Filter filter() {
    FilterList all = new FilterList();
    for (GatewayDocumentQuery.Condition condition : query.conditions()) {
      try {
        filterOf(condition).ifPresent(all::addFilter);
      } catch (ValueMismatchException noSuchBytes) {
        // The value cannot be encoded, so the caller checks this condition.
      }
    }
    List<String> fields = query.fields();
    if (fields != null) {
      // The first cell is always returned, so that a row is found even if all wanted fields are
      // NULL.
      FilterList wanted =
          new FilterList(FilterList.Operator.MUST_PASS_ONE, new FirstKeyOnlyFilter());
      fields.forEach(
          field ->
              wanted.addFilter(
                  new QualifierFilter(
                      CompareOperator.EQUAL, new BinaryComparator(form.qualifier(field)))));
      all.addFilter(wanted);
    }
    return all.getFilters().isEmpty() ? null : all;
  }

  private Optional<Filter> filterOf(GatewayDocumentQuery.Condition condition) {
    ColumnType type = form.typeOf(condition.name());
    if (condition.relation() == GatewayDocumentQuery.Relation.MATCHES) {
      RegexStringComparator pattern =
          new RegexStringComparator(Values.text(condition.values().get(0)));
      return !condition.inKey()
          ? Optional.of(cell(condition, CompareOperator.EQUAL, pattern))
          : Optional.<Filter>of(new RowFilter(CompareOperator.EQUAL, pattern))
              .filter(unused -> form.dataset.key().size() == 1);
    }
    // As text, a whole number has one canonical spelling, but a fraction or a time has many.
    boolean decidable =
        form.cellCodec.keepsOrder(type)
            || (condition.relation() == GatewayDocumentQuery.Relation.AMONG
                && type instanceof ColumnType.Whole);
    if (condition.inKey() || !decidable || condition.values().isEmpty()) {
      return Optional.empty();
    }
    CompareOperator operator =
        switch (condition.relation()) {
          case AT_LEAST -> CompareOperator.GREATER_OR_EQUAL;
          case AT_MOST -> CompareOperator.LESS_OR_EQUAL;
          default -> CompareOperator.EQUAL;
        };
    return Optional.of(
        new FilterList(
            FilterList.Operator.MUST_PASS_ONE,
            condition.values().stream()
                .map(
                    value ->
                        cell(
                            condition,
                            operator,
                            new BinaryComparator(form.cellCodec.encode(value, type))))
                .toList()));
  }

  private Filter cell(
      GatewayDocumentQuery.Condition condition,
      CompareOperator operator,
      ByteArrayComparable comparator) {
    SingleColumnValueFilter filter =
        new SingleColumnValueFilter(
            form.family, form.qualifier(condition.name()), operator, comparator);
    filter.setFilterIfMissing(true);
    return filter;
  }
}
