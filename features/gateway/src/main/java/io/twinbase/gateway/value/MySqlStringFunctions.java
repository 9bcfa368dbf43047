package io.twinbase.gateway.value;

import io.twinbase.gateway.value.GatewayExpressionOperand.Text;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Implements MySQL's string functions, which count in characters. No argument may be NULL. */
final class MySqlStringFunctions {
  private MySqlStringFunctions() {}

  /** Returns the text as a value with the collation of the arguments. */
  static GatewayExpressionOperand withCollationOf(
      List<GatewayExpressionOperand> arguments, String text) {
    return new Text(text, MySqlComparisonRules.collationOf(arguments));
  }

  static String mapped(GatewayExpressionOperand value, IntUnaryOperator each) {
    int[] characters = MySqlTypeCoercions.text(value).codePoints().map(each).toArray();
    return new String(characters, 0, characters.length);
  }

  /** Returns a substring. {@code start} counts from 1, or from the end if it is negative. */
  static String substring(GatewayExpressionOperand value, int start, int length) {
    int[] characters = MySqlTypeCoercions.text(value).codePoints().toArray();
    int first = start < 0 ? characters.length + start : start - 1;
    return first < 0 || first >= characters.length || length <= 0
        ? ""
        : new String(characters, first, Math.min(length, characters.length - first));
  }

  static String right(GatewayExpressionOperand value, int length) {
    return substring(value, -Math.min(length, length(value)), length);
  }

  static int length(GatewayExpressionOperand value) {
    return (int) MySqlTypeCoercions.text(value).codePoints().count();
  }

  static String trimmed(GatewayExpressionOperand value) {
    return MySqlTypeCoercions.text(value).replaceAll("^ ++|(?<! ) ++\\z", "");
  }

  /**
   * Evaluates LIKE character by character, so trailing spaces count. It backtracks only to the last
   * percent sign.
   */
  static boolean matches(String text, String pattern, int escape, MySqlCollation collation) {
    int[] characters = text.codePoints().toArray();
    int[] wanted = pattern.codePoints().toArray();
    int next = 0;
    int afterPercent = -1;
    for (int at = 0, tried = 0; at < characters.length; ) {
      boolean escaped = next < wanted.length - 1 && wanted[next] == escape;
      if (next < wanted.length && !escaped && wanted[next] == '%') {
        afterPercent = ++next;
        tried = at;
      } else if (next < wanted.length
          && ((!escaped && wanted[next] == '_')
              || collation
                  .weight(wanted[escaped ? next + 1 : next])
                  .equals(collation.weight(characters[at])))) {
        next += escaped ? 2 : 1;
        at++;
      } else if (afterPercent < 0) {
        return false;
      } else {
        next = afterPercent;
        at = ++tried;
      }
    }
    return IntStream.range(next, wanted.length).allMatch(place -> wanted[place] == '%');
  }
}
