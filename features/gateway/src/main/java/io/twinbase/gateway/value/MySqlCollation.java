package io.twinbase.gateway.value;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * How one of the server's collations compares text. The server gives each character's weight, for
 * 256 at a time.
 */
public final class MySqlCollation {
  public final String name;
  private final boolean padded;
  private final IntFunction<List<String>> weighing;
  private final Map<Integer, List<String>> pages = new ConcurrentHashMap<>();
  private final List<String> first;

  /**
   * @param padded whether spaces at the end do not count
   * @param weighing gives the weights of a page of characters, as text that sorts as they do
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

  /** Equal for equal texts, and in their order. */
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

  /** Whether no two printable characters of ASCII are the same to it, but for their case. */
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
