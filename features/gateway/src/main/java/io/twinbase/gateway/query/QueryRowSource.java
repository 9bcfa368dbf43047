package io.twinbase.gateway.query;

import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlCollation;
import io.twinbase.spi.GatewayDocumentQuery;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Supplies the rows of one table to a query. */
public interface QueryRowSource {
  List<String> columns();

  /** Returns the collations of the wanted columns. */
  Stream<MySqlCollation> collations(Predicate<String> wanted);

  /** Returns whether a lookup by one value of this column is fast. */
  boolean isIndexed(int column);

  /** A condition that compares a column with some values, such as {@code id IN (1, 2)}. */
  record ColumnBound(
      int column, GatewayDocumentQuery.Relation relation, List<GatewayExpressionOperand> values) {}

  /** A row of the table. Columns that the query does not want may be NULL. */
  record SourceRow(
      List<GatewayExpressionOperand> values,
      CalciteValueWrapper.@Nullable Origin origin,
      long weight) {}

  /** Streams the rows within the bounds, and possibly others. The caller must close the stream. */
  Stream<SourceRow> read(List<ColumnBound> bounds, Predicate<String> wanted);
}
