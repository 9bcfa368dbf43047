package io.twinbase.gateway.text;

/**
 * A word, literal or sign of a statement.
 *
 * @param depth in how many brackets it lies; a bracket lies outside itself
 * @param parameters how many question marks come before it
 */
public record SqlToken(Kind kind, String text, int start, int depth, int parameters) {
  /** In the order in which they are tried. */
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

  /** Whether it is one of some keywords or signs. */
  public boolean is(String... any) {
    for (String each : any) {
      if (text.equalsIgnoreCase(each)) {
        return true;
      }
    }
    return false;
  }

  /** Double quotes make a name in the mode ANSI_QUOTES. */
  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED || text.startsWith("\"");
  }

  /** A name or a string without its quotes and escapes. */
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
