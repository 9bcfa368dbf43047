package io.twinbase.gateway.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits MySQL's SQL into tokens. It accepts any text, so a statement that only the server
 * understands can still be routed.
 */
public final class MySqlLexer {
  private static final String LETTER = "[\\w$[^\\x00-\\x7f]]";
  private static final Pattern NEXT =
      Pattern.compile(
          String.join(
              "|",
              "('(?:[^'\\\\]++|''|\\\\.)*+'|\"(?:[^\"\\\\]++|\"\"|\\\\.)*+\")",
              "(`(?:[^`]++|``)*+`)",
              "([xX]'\\p{XDigit}*+')",
              "((?:\\d++(?:\\.\\d*+)?|(?<![\\w`])\\.\\d++)(?:[eE][-+]?\\d++)?(?!" + LETTER + "))",
              "(" + LETTER + "++)",
              "(@@?[\\w$.]++)",
              "(\\?)",
              // MySQL executes a comment that begins with an exclamation mark, so its content is
              // kept.
              "\\s++|(?:#|--(?=\\s|\\z))[^\\n]*+|/\\*M?!\\d{0,6}|/\\*.*?(?:\\*/|\\z)|\\*/(?!\\*)",
              "(<=>|<=|>=|<>|!=|\\|\\||&&|:=|.)"),
          Pattern.DOTALL);
  private static final List<SqlToken.Kind> KINDS = List.of(SqlToken.Kind.values());

  private MySqlLexer() {}

  /**
   * Returns whether the SQL has a version comment that some servers execute and others skip. Every
   * server executes the comments for versions before 5.7.
   */
  static boolean dependsOnVersion(String sql) {
    return sql.contains("/*")
        && NEXT.matcher(sql)
            .results()
            .anyMatch(
                found ->
                    found
                        .group()
                        .matches("/\\*(M!\\d*|!(?!(?:[1-4]\\d|50[0-6])\\d{2,3}$)\\d+|!\\d{6})"));
  }

  public static List<SqlToken> tokensOf(String sql) {
    List<SqlToken> tokens = new ArrayList<>();
    int depth = 0;
    int parameters = 0;
    for (Matcher next = NEXT.matcher(sql); next.find(); ) {
      for (int group = 1; group <= KINDS.size(); group++) {
        String text = next.group(group);
        if (text != null) {
          depth -= text.equals(")") ? 1 : 0;
          tokens.add(new SqlToken(KINDS.get(group - 1), text, next.start(), depth, parameters));
          depth += text.equals("(") ? 1 : 0;
          parameters += text.equals("?") ? 1 : 0;
        }
      }
    }
    return tokens;
  }
}
