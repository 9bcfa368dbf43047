package io.twinbase.standin.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement in which each quoted name is {@code #N#} and each string {@code §N§}, so that
 * patterns see only its words.
 */
final class LiteralMaskedSql {
  static final String NAME = "(?:#\\d+#|[\\w$]+)";
  static final String TABLE = NAME + "(?:\\." + NAME + ")?";

  private static final Pattern MARK = Pattern.compile("([#§])(\\d+)\\1");

  final String text;
  private final List<String> hidden = new ArrayList<>();
  private final boolean foldsToUpper;

  /** {@code quoted} finds a name in its first group, and {@code closer} is doubled in that. */
  LiteralMaskedSql(String sql, String quoted, String closer, boolean foldsToUpper) {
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

  private String hide(String mark, String content) {
    hidden.add(content);
    return mark + (hidden.size() - 1) + mark;
  }

  /** What a name or a string stands for. */
  String plain(String word) {
    Matcher mark = MARK.matcher(word);
    return mark.matches()
        ? hidden.get(Integer.parseInt(mark.group(2)))
        : foldsToUpper ? word.toUpperCase(Locale.ROOT) : word;
  }

  /** In H2's quotes. */
  String unmask(String sql) {
    return MARK.matcher(sql)
        .replaceAll(
            mark ->
                Matcher.quoteReplacement(
                    mark.group(1).equals("#")
                        ? '"' + plain(mark.group()).replace("\"", "\"\"") + '"'
                        : literal(plain(mark.group()))));
  }

  String string(String content) {
    return hide("§", content);
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  /** The groups of a pattern that matches all of a text, without regard to case. */
  static Optional<MatchResult> match(String text, String pattern) {
    Matcher matcher = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE).matcher(text);
    return matcher.matches() ? Optional.of(matcher.toMatchResult()) : Optional.empty();
  }

  /** Splits at the commas that are outside all brackets. */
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
