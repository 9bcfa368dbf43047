package io.twinbase.gateway.query;

import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Scalar;
import io.twinbase.spi.Query;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table that a query reads. */
public interface Source {
  List<String> columns();

  /** Those of some of its columns. */
  Stream<Collation> collations(Predicate<String> wanted);

  /** Whether a read by one value of this column is quick. */
  boolean isIndexed(int column);

  /** A column stands in some relation to some values. */
  record Bound(int column, Query.Relation relation, List<Scalar> values) {}

  /** A row, in which a column that is not wanted may be NULL. */
  record Line(List<Scalar> values, Datum.@Nullable Origin origin, long weight) {}

  /** At least the rows within the bounds. It must be closed. */
  Stream<Line> read(List<Bound> bounds, Predicate<String> wanted);
}
