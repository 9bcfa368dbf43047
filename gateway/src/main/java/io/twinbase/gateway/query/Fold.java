package io.twinbase.gateway.query;

import io.twinbase.gateway.value.Arithmetic;
import io.twinbase.gateway.value.Coercions;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Rules;
import io.twinbase.gateway.value.Scalar;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One aggregate of one group, but for a plain COUNT. Calcite finds the static methods by their
 * names, and passes over NULL.
 */
public final class Fold {
  static final String DISTINCT = " DISTINCT";

  private final Set<Datum> seen = new HashSet<>();
  private String kind = "";
  private long count;
  private Scalar sofar = Scalar.NULL;
  private @Nullable Rules rules;

  private Fold() {}

  public static Fold init() {
    return new Fold();
  }

  /** {@code kind} is the function's name, with {@link #DISTINCT} behind it if it has that. */
  public static Fold add(Fold fold, Datum value, Datum kind) {
    fold.kind = Coercions.text(kind.scalar);
    fold.rules = value.rules;
    if (!fold.kind.endsWith(DISTINCT) || fold.seen.add(value)) {
      fold.take(value.scalar, value.rules);
    }
    return fold;
  }

  private void take(Scalar value, Rules by) {
    if (kind.startsWith("SUM") || kind.startsWith("AVG")) {
      sofar = Arithmetic.plus(count == 0 ? Scalar.of(0) : sofar, value);
    } else if (count == 0
        || (kind.startsWith("MIN") && by.compare(value, sofar) < 0)
        || (kind.startsWith("MAX") && by.compare(value, sofar) > 0)) {
      sofar = value;
    }
    count++;
  }

  public static @Nullable Datum result(Fold fold) {
    Scalar result =
        fold.kind.startsWith("COUNT")
            ? Scalar.of(fold.count)
            : fold.kind.startsWith("AVG")
                ? Arithmetic.divide(fold.sofar, Scalar.of(fold.count))
                : fold.sofar instanceof Scalar.Text text
                    ? new Scalar.Text(text.value(), text.collation())
                    : fold.sofar;
    return fold.rules == null ? null : Datum.of(result, fold.rules, null);
  }
}
