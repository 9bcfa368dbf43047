package io.twinbase.gateway.value;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Compares text as one of the server's collations does. The server supplies the character weights,
 * in pages of 256 characters.
 */
public final class MySqlCollation {
  public final String name;
  private final boolean padded;
  private final IntFunction<List<String>> weighing;
  private final Map<Integer, List<String>> pages = new ConcurrentHashMap<>();
  private final List<String> first;

  /**
   * Creates a collation.
   *
   * @param padded whether trailing spaces are ignored
   * @param weighing returns the weights of a page of characters, as strings that sort as the
   *     characters do
   */
  public MySqlCollation(String name, boolean padded, IntFunction<List<String>> weighing) {
    this.name = name;
    this.padded = padded;
    this.weighing = weighing;
    first = weighing.apply(0);
  }

  public boolean isBinary() {
    return name.endsWith("_bin");
  }

  public String weight(int character) {
    return (character < 256 ? first : pages.computeIfAbsent(character >> 8, weighing::apply))
        .get(character & 255);
  }

  public String weights(String text) {
    StringBuilder weights = new StringBuilder();
    text.codePoints().forEach(character -> weights.append(weight(character)));
    return weights.toString();
  }

  /** Returns a sort key, which is equal for equal texts and sorts as the texts do. */
  String key(String text) {
    int end = text.length();
    while (padded
        && end > 0
        && weight(text.charAt(end - 1)).equals(weight(' '))
        && !Character.isSurrogate(text.charAt(end - 1))) {
      end--;
    }
    return weights(text.substring(0, end)) + (padded ? weight(' ') : "");
  }

  /**
   * Returns whether the collation distinguishes all printable ASCII characters, apart from case.
   */
  public boolean tellsAsciiApart() {
    return IntStream.rangeClosed(' ', '~')
            .allMatch(character -> weight(character).length() == weight(' ').length())
        && IntStream.rangeClosed(' ', '~')
                .filter(character -> !Character.isUpperCase(character))
                .mapToObj(this::weight)
                .distinct()
                .count()
            == '~' - ' ' + 1 - 26;
  }
}
