package io.twinbase.gateway.query;

import io.twinbase.gateway.value.CalciteValue;
import io.twinbase.gateway.value.MySqlCollation;
import io.twinbase.gateway.value.MySqlValue;
import io.twinbase.spi.DocumentQuery;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table that a query reads. */
public interface QueryRowSource {
  List<String> columns();

  /** Those of some of its columns. */
  Stream<MySqlCollation> collations(Predicate<String> wanted);

  /** Whether a read by one value of this column is quick. */
  boolean isIndexed(int column);

  /** A column stands in some relation to some values. */
  record ColumnBound(int column, DocumentQuery.Relation relation, List<MySqlValue> values) {}

  /** A row, in which a column that is not wanted may be NULL. */
  record SourceRow(List<MySqlValue> values, CalciteValue.@Nullable Origin origin, long weight) {}

  /** At least the rows within the bounds. It must be closed. */
  Stream<SourceRow> read(List<ColumnBound> bounds, Predicate<String> wanted);
}
