package io.twinbase.config.proposal;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Splits and pluralises English names, in order to compare and derive names as ORMs do. */
final class NounInflector {
  private static final Map<String, String> IRREGULAR =
      Map.of("person", "people", "child", "children", "man", "men", "woman", "women");

  private NounInflector() {}

  /** The words of a name in lower case: {@code OrderItem} and {@code order_item} have the same. */
  static List<String> words(String name) {
    return Stream.of(name.split("[^\\p{L}\\p{N}]+|(?<=[\\p{Ll}\\p{N}])(?=\\p{Lu})", -1))
        .filter(word -> !word.isEmpty())
        .map(word -> word.toLowerCase(Locale.ROOT))
        .toList();
  }

  /** A name without its case and separators. */
  static String compact(String name) {
    return String.join("", words(name));
  }

  static String snakeCase(String name) {
    return String.join("_", words(name));
  }

  /** A noun that seems to be a plural already is returned as it is. */
  static String plural(String noun) {
    if (IRREGULAR.containsValue(noun) || noun.matches(".*[^su]s")) {
      return noun;
    } else if (noun.matches(".*(s|x|z|ch|sh)")) {
      return noun + "es";
    } else if (noun.matches(".*[^aeiou]y")) {
      return StringUtils.chop(noun) + "ies";
    }
    return IRREGULAR.getOrDefault(noun, noun + "s");
  }

  /** Whether two names differ at most in case, separators and singular or plural form. */
  static boolean same(String one, String other) {
    String first = compact(one);
    String second = compact(other);
    return !first.isEmpty()
        && (plural(first).equals(plural(second))
            || second.equals(first + "s")
            || first.equals(second + "s"));
  }

  /** Whether a name ends in one of the nouns. Django's names have no separator before it. */
  static boolean endsIn(String name, List<String> nouns) {
    String compact = compact(name);
    return nouns.stream()
        .anyMatch(noun -> compact.endsWith(noun) || compact.endsWith(plural(noun)));
  }
}
