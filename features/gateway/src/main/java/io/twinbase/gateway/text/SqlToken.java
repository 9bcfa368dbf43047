package io.twinbase.gateway.text;

/**
 * A word, literal or symbol of a statement.
 *
 * @param depth how many pairs of parentheses enclose the token; a parenthesis is outside its own
 *     pair
 * @param parameters how many parameter markers come before the token
 */
public record SqlToken(Kind kind, String text, int start, int depth, int parameters) {
  /** The kinds of token, in the order in which the lexer tries them. */
  public enum Kind {
    STRING,
    QUOTED,
    HEX,
    NUMBER,
    WORD,
    VARIABLE,
    PARAMETER,
    SYMBOL
  }

  public int end() {
    return start + text.length();
  }

  /** Returns whether the token is one of the given keywords or symbols, ignoring case. */
  public boolean is(String... any) {
    for (String each : any) {
      if (text.equalsIgnoreCase(each)) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the token may be a name. Under ANSI_QUOTES, double quotes enclose a name. */
  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED || text.startsWith("\"");
  }

  /** Returns a name or a string without its quotes and escapes. */
  public String value() {
    if (kind != Kind.QUOTED && kind != Kind.STRING) {
      return text;
    }
    StringBuilder value = new StringBuilder();
    for (int at = 1; at < text.length() - 1; at++) {
      char next = text.charAt(at);
      if (next == '\\' && kind == Kind.STRING) {
        value.append(unescape(text.charAt(++at)));
      } else {
        value.append(next);
        at += next == text.charAt(0) ? 1 : 0;
      }
    }
    return value.toString();
  }

  private static String unescape(char letter) {
    int known = "0bnrtZ".indexOf(letter);
    return known >= 0
        ? "\0\b\n\r\t\032".substring(known, known + 1)
        : (letter == '%' || letter == '_' ? "\\" : "") + letter;
  }
}
