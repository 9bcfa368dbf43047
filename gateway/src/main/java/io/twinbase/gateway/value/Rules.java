package io.twinbase.gateway.value;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.value.Scalar.Approximate;
import io.twinbase.gateway.value.Scalar.Exact;
import io.twinbase.gateway.value.Scalar.Moment;
import io.twinbase.gateway.value.Scalar.Octets;
import io.twinbase.gateway.value.Scalar.Opaque;
import io.twinbase.gateway.value.Scalar.Text;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MySQL's rules for comparing values, within one statement.
 *
 * @param usual the collation of literals
 * @param coarsest one to which all texts are the same that any of the statement's takes for that;
 *     null if there is none
 */
public record Rules(Collation usual, @Nullable Collation coarsest) {
  /** For a statement whose columns have these collations. */
  public static Rules of(Collation usual, Collection<Collation> ofColumns) {
    List<Collation> loose =
        ofColumns.stream().filter(collation -> !collation.isBinary()).distinct().toList();
    return new Rules(usual, loose.isEmpty() ? usual : loose.size() == 1 ? loose.get(0) : null);
  }

  /**
   * That of the columns among some values, where a binary one goes before any other. Null for
   * literals.
   */
  static @Nullable Collation collationOf(List<Scalar> values) {
    Collation found = null;
    for (Scalar value : values) {
      Collation own = value instanceof Text text ? text.collation() : null;
      if (own == null || own.equals(found) || (found != null && found.isBinary())) {
        continue;
      } else if (found != null && !own.isBinary()) {
        throw SqlFault.unsupported("mixing the collations " + found.name + " and " + own.name);
      }
      found = own;
    }
    return found;
  }

  Collation collationFor(List<Scalar> values) {
    return requireNonNullElse(collationOf(values), usual);
  }

  /** Neither is NULL. */
  public boolean same(Scalar a, Scalar b) {
    if (Stream.of(a, b)
        .anyMatch(each -> each instanceof Opaque opaque && opaque.type().equals("json"))) {
      // Its spelling is not kept.
      throw Coercions.refusal("a comparison of", a instanceof Opaque ? a : b);
    } else if (a instanceof Opaque || b instanceof Opaque) {
      String first = Coercions.spelled(a);
      String second = Coercions.spelled(b);
      if ((a instanceof Opaque && b instanceof Opaque)
          || (first.length() == second.length() && (a instanceof Text || b instanceof Text))) {
        return first.equalsIgnoreCase(second);
      }
    }
    return compare(a, b) == 0;
  }

  /** Neither is NULL. */
  public int compare(Scalar a, Scalar b) {
    if (a instanceof Exact x && b instanceof Exact y) {
      return x.shown().compareTo(y.shown());
    } else if (a instanceof Text x && b instanceof Text y) {
      Collation collation = collationFor(List.of(a, b));
      return x.value().equals(y.value())
          ? 0
          : collation.key(x.value()).compareTo(collation.key(y.value()));
    } else if (a instanceof Moment || b instanceof Moment) {
      return Coercions.moment(a).full().compareTo(Coercions.moment(b).full());
    } else if (a instanceof Octets || b instanceof Octets) {
      return Arrays.compareUnsigned(Coercions.bytes(a), Coercions.bytes(b));
    } else if (a instanceof Opaque || b instanceof Opaque) {
      return compareTimes(a, b);
    } else if (a instanceof Approximate || b instanceof Approximate) {
      return Double.compare(Coercions.real(a) + 0.0, Coercions.real(b) + 0.0);
    }
    return Coercions.decimal(a).compareTo(Coercions.decimal(b));
  }

  private static int compareTimes(Scalar a, Scalar b) {
    String first = Coercions.spelled(a);
    String second = Coercions.spelled(b);
    if (!Stream.of(first, second)
            .allMatch(text -> text.matches("\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?"))
        || Stream.of(a, b)
            .anyMatch(each -> each instanceof Opaque opaque && !opaque.type().equals("time"))) {
      throw Coercions.refusal("this comparison of", a instanceof Opaque ? a : b);
    }
    return new BigDecimal(first.replace(":", ""))
        .compareTo(new BigDecimal(second.replace(":", "")));
  }

  /** The same for two values that are the same, even of two kinds. */
  int hash(Scalar value) {
    if (value instanceof Exact exact) {
      return Double.hashCode(exact.shown().doubleValue() + 0.0);
    } else if (value instanceof Approximate real) {
      return Double.hashCode(real.value() + 0.0);
    } else if (value instanceof Moment moment) {
      return moment.full().hashCode();
    }
    String text = Coercions.spelled(value);
    Optional<Scalar> spelled =
        text.isEmpty() || text.charAt(0) > '9'
            ? Optional.empty()
            : Moment.parse(text.strip())
                .map(Scalar.class::cast)
                .or(() -> Coercions.wholeNumber(text.strip()));
    return spelled
        .map(this::hash)
        .orElseGet(() -> coarsest == null ? 0 : coarsest.key(text).hashCode());
  }
}
