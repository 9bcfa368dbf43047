package io.twinbase.gateway.text;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** How a statement changes the autocommit setting. This matters because turning it on commits. */
public enum AutocommitChange {
  UNTOUCHED,
  ON,
  OFF,

  /** The statement sets autocommit along with other variables, or to a computed value. */
  UNKNOWN;

  private static final Pattern PLAIN =
      Pattern.compile(
          "set (?:session |local |@@|@@session\\.|@@local\\.)?autocommit :?="
              + " (?:(1|on|true|default)|0|off|false)");

  public static AutocommitChange of(TokenizedStatement text) {
    List<String> words =
        text.verb != TokenizedStatement.Verb.SET
            ? List.of()
            : text.tokens.stream().map(token -> token.value().toLowerCase(Locale.ROOT)).toList();
    Matcher plain = PLAIN.matcher(String.join(" ", words));
    if (plain.matches()) {
      return plain.group(1) == null ? OFF : ON;
    }
    return IntStream.range(0, words.size())
            .anyMatch(
                place ->
                    words.get(place).matches("(@@(\\w+\\.)?)?autocommit")
                        && text.at(place + 1).is("=", ":="))
        ? UNKNOWN
        : UNTOUCHED;
  }
}
