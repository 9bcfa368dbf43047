package io.twinbase.gateway.value;

import io.twinbase.gateway.value.MySqlValue.Text;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** MySQL's functions on text, which count characters. None is given NULL. */
final class MySqlStringFunctions {
  private MySqlStringFunctions() {}

  /** The result has the collation of the arguments. */
  static MySqlValue like(List<MySqlValue> arguments, String text) {
    return new Text(text, MySqlComparisonRules.collationOf(arguments));
  }

  static String mapped(MySqlValue value, IntUnaryOperator each) {
    int[] characters = MySqlTypeCoercions.text(value).codePoints().map(each).toArray();
    return new String(characters, 0, characters.length);
  }

  /** It counts from 1, or with a negative start from the end. */
  static String substring(MySqlValue value, int start, int length) {
    int[] characters = MySqlTypeCoercions.text(value).codePoints().toArray();
    int first = start < 0 ? characters.length + start : start - 1;
    return first < 0 || first >= characters.length || length <= 0
        ? ""
        : new String(characters, first, Math.min(length, characters.length - first));
  }

  static String right(MySqlValue value, int length) {
    return substring(value, -Math.min(length, length(value)), length);
  }

  static int length(MySqlValue value) {
    return (int) MySqlTypeCoercions.text(value).codePoints().count();
  }

  static String trimmed(MySqlValue value) {
    return MySqlTypeCoercions.text(value).replaceAll("^ ++|(?<! ) ++\\z", "");
  }

  /**
   * Character by character, so spaces at the end count. It goes back only to the last percent sign.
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
