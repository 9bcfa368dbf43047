package io.twinbase.standin.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A SQL statement in which each quoted name is replaced by {@code #N#} and each string by {@code
 * §N§}, so that regular expressions cannot match inside them.
 */
final class MaskedSqlForH2Translation {
  static final String NAME = "(?:#\\d+#|[\\w$]+)";
  static final String TABLE = NAME + "(?:\\." + NAME + ")?";

  private static final Pattern PLACEHOLDER = Pattern.compile("([#§])(\\d+)\\1");

  final String text;
  private final List<String> hidden = new ArrayList<>();
  private final boolean foldsToUpper;

  /**
   * Masks a statement. {@code quoted} is a pattern that captures a quoted name in its first group,
   * and {@code closer} is the closing quote, which is doubled inside a name.
   */
  MaskedSqlForH2Translation(String sql, String quoted, String closer, boolean foldsToUpper) {
    this.foldsToUpper = foldsToUpper;
    text =
        Pattern.compile(quoted + "|(?:\\bN)?'((?:[^']++|'')*+)'")
            .matcher(sql.strip())
            .replaceAll(
                found ->
                    found.group(1) != null
                        ? hide("#", found.group(1).replace(closer + closer, closer))
                        : hide("§", found.group(2).replace("''", "'")))
            .replaceAll("\\s+", " ");
  }

  private String hide(String marker, String content) {
    hidden.add(content);
    return marker + (hidden.size() - 1) + marker;
  }

  /**
   * Returns the original text of a masked name or string. Any other word is treated as an unquoted
   * name.
   */
  String plain(String word) {
    Matcher marker = PLACEHOLDER.matcher(word);
    return marker.matches()
        ? hidden.get(Integer.parseInt(marker.group(2)))
        : foldsToUpper ? word.toUpperCase(Locale.ROOT) : word;
  }

  /** Restores the masked names and strings, quoted as H2 requires. */
  String unmask(String sql) {
    return PLACEHOLDER
        .matcher(sql)
        .replaceAll(
            marker ->
                Matcher.quoteReplacement(
                    marker.group(1).equals("#")
                        ? '"' + plain(marker.group()).replace("\"", "\"\"") + '"'
                        : literal(plain(marker.group()))));
  }

  String string(String content) {
    return hide("§", content);
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  /** Matches a pattern against the whole text, ignoring case. */
  static Optional<MatchResult> match(String text, String pattern) {
    Matcher matcher = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE).matcher(text);
    return matcher.matches() ? Optional.of(matcher.toMatchResult()) : Optional.empty();
  }

  /** Splits a list at the commas that are outside all parentheses. */
  static List<String> split(String list) {
    List<String> parts = new ArrayList<>();
    int depth = 0;
    int start = 0;
    for (int i = 0; i <= list.length(); i++) {
      char at = i == list.length() ? ',' : list.charAt(i);
      depth += at == '(' ? 1 : at == ')' ? -1 : 0;
      if (at == ',' && depth == 0) {
        parts.add(list.substring(start, i).strip());
        start = i + 1;
      }
    }
    return parts;
  }
}
