package io.twinbase.gateway.value;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.value.GatewayExpressionOperand.Approximate;
import io.twinbase.gateway.value.GatewayExpressionOperand.DateTime;
import io.twinbase.gateway.value.GatewayExpressionOperand.Exact;
import io.twinbase.gateway.value.GatewayExpressionOperand.Octets;
import io.twinbase.gateway.value.GatewayExpressionOperand.Opaque;
import io.twinbase.gateway.value.GatewayExpressionOperand.Text;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MySQL's rules for comparing values within one statement.
 *
 * @param defaultCollation the collation of literals
 * @param coarsest a collation that treats two texts as equal whenever any of the statement's
 *     collations does; null if there is none
 */
public record MySqlComparisonRules(
    MySqlCollation defaultCollation, @Nullable MySqlCollation coarsest) {
  /** Returns the rules for a statement whose columns have the given collations. */
  public static MySqlComparisonRules of(
      MySqlCollation usual, Collection<MySqlCollation> ofColumns) {
    List<MySqlCollation> loose =
        ofColumns.stream().filter(collation -> !collation.isBinary()).distinct().toList();
    return new MySqlComparisonRules(
        usual, loose.isEmpty() ? usual : loose.size() == 1 ? loose.get(0) : null);
  }

  /**
   * Returns the collation of the column values among {@code values}, or null if all are literals. A
   * binary collation takes precedence over any other.
   */
  static @Nullable MySqlCollation collationOf(List<GatewayExpressionOperand> values) {
    MySqlCollation found = null;
    for (GatewayExpressionOperand value : values) {
      MySqlCollation own = value instanceof Text text ? text.collation() : null;
      if (own == null || own.equals(found) || (found != null && found.isBinary())) {
        continue;
      } else if (found != null && !own.isBinary()) {
        throw GatewayStatementException.unsupported(
            "mixing the collations " + found.name + " and " + own.name);
      }
      found = own;
    }
    return found;
  }

  MySqlCollation collationFor(List<GatewayExpressionOperand> values) {
    return requireNonNullElse(collationOf(values), defaultCollation);
  }

  /** Returns whether two values are equal. Neither may be NULL. */
  public boolean same(GatewayExpressionOperand a, GatewayExpressionOperand b) {
    if (Stream.of(a, b)
        .anyMatch(each -> each instanceof Opaque opaque && opaque.type().equals("json"))) {
      // A document does not keep the formatting of JSON, which the server would compare.
      throw MySqlTypeCoercions.refusal("a comparison of", a instanceof Opaque ? a : b);
    } else if (a instanceof Opaque || b instanceof Opaque) {
      String first = MySqlTypeCoercions.toDisplayText(a);
      String second = MySqlTypeCoercions.toDisplayText(b);
      if ((a instanceof Opaque && b instanceof Opaque)
          || (first.length() == second.length() && (a instanceof Text || b instanceof Text))) {
        return first.equalsIgnoreCase(second);
      }
    }
    return compare(a, b) == 0;
  }

  /** Compares two values. Neither may be NULL. */
  public int compare(GatewayExpressionOperand a, GatewayExpressionOperand b) {
    if (a instanceof Exact x && b instanceof Exact y) {
      return x.shown().compareTo(y.shown());
    } else if (a instanceof Text x && b instanceof Text y) {
      MySqlCollation collation = collationFor(List.of(a, b));
      return x.value().equals(y.value())
          ? 0
          : collation.key(x.value()).compareTo(collation.key(y.value()));
    } else if (a instanceof DateTime || b instanceof DateTime) {
      return MySqlTypeCoercions.moment(a).full().compareTo(MySqlTypeCoercions.moment(b).full());
    } else if (a instanceof Octets || b instanceof Octets) {
      return Arrays.compareUnsigned(MySqlTypeCoercions.bytes(a), MySqlTypeCoercions.bytes(b));
    } else if (a instanceof Opaque || b instanceof Opaque) {
      return compareTimes(a, b);
    } else if (a instanceof Approximate || b instanceof Approximate) {
      return Double.compare(MySqlTypeCoercions.real(a) + 0.0, MySqlTypeCoercions.real(b) + 0.0);
    }
    return MySqlTypeCoercions.decimal(a).compareTo(MySqlTypeCoercions.decimal(b));
  }

  private static int compareTimes(GatewayExpressionOperand a, GatewayExpressionOperand b) {
    String first = MySqlTypeCoercions.toDisplayText(a);
    String second = MySqlTypeCoercions.toDisplayText(b);
    if (!Stream.of(first, second)
            .allMatch(text -> text.matches("\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?"))
        || Stream.of(a, b)
            .anyMatch(each -> each instanceof Opaque opaque && !opaque.type().equals("time"))) {
      throw MySqlTypeCoercions.refusal("this comparison of", a instanceof Opaque ? a : b);
    }
    return new BigDecimal(first.replace(":", ""))
        .compareTo(new BigDecimal(second.replace(":", "")));
  }

  /** Returns a hash code that is the same for equal values, even if their types differ. */
  int hash(GatewayExpressionOperand value) {
    if (value instanceof Exact exact) {
      return Double.hashCode(exact.shown().doubleValue() + 0.0);
    } else if (value instanceof Approximate real) {
      return Double.hashCode(real.value() + 0.0);
    } else if (value instanceof DateTime moment) {
      return moment.full().hashCode();
    }
    String text = MySqlTypeCoercions.toDisplayText(value);
    Optional<GatewayExpressionOperand> spelled =
        text.isEmpty() || text.charAt(0) > '9'
            ? Optional.empty()
            : DateTime.parse(text.strip())
                .map(GatewayExpressionOperand.class::cast)
                .or(() -> MySqlTypeCoercions.parseNumber(text.strip()));
    return spelled
        .map(this::hash)
        .orElseGet(() -> coarsest == null ? 0 : coarsest.key(text).hashCode());
  }
}
