package io.twinbase.config;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A naming convention for columns or fields. Leading underscores are kept in every style, so that
 * {@code _id} and {@code __v} stay unchanged.
 */
public enum NamingStyle {
  /** Names are taken over unchanged. */
  AS_IS(""),
  CAMEL_CASE("camelCase"),
  SNAKE_CASE("snake_case");

  private static final Pattern AFTER_UNDERSCORE = Pattern.compile("(?<=[^_])_+([^_])");
  private static final Pattern LEADING_CAPITALS =
      Pattern.compile("^(?:\\p{Lu}+(?!\\p{Ll})|\\p{Lu})");
  private static final Pattern WORD_BOUNDARY =
      Pattern.compile("(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})");

  private final String word;

  NamingStyle(String word) {
    this.word = word;
  }

  /** The styles that a user can ask for, by their {@link #word}. */
  public static Map<String, NamingStyle> choices() {
    Map<String, NamingStyle> choices = new LinkedHashMap<>();
    choices.put(CAMEL_CASE.word, CAMEL_CASE);
    choices.put(SNAKE_CASE.word, SNAKE_CASE);
    return choices;
  }

  /** How the configuration spells this style. It is empty for {@link #AS_IS}. */
  public String word() {
    return word;
  }

  /** A name in this style. */
  public String apply(String name) {
    return switch (this) {
      case AS_IS -> name;
      case CAMEL_CASE -> camelCase(name);
      case SNAKE_CASE -> WORD_BOUNDARY.matcher(name).replaceAll("_").toLowerCase(Locale.ROOT);
    };
  }

  NamingStyle opposite() {
    return switch (this) {
      case AS_IS -> AS_IS;
      case CAMEL_CASE -> SNAKE_CASE;
      case SNAKE_CASE -> CAMEL_CASE;
    };
  }

  private static String camelCase(String name) {
    boolean allCapitals = name.equals(name.toUpperCase(Locale.ROOT));
    String lowered =
        allCapitals
            ? name.toLowerCase(Locale.ROOT)
            : LEADING_CAPITALS
                .matcher(name)
                .replaceFirst(capitals -> capitals.group().toLowerCase(Locale.ROOT));
    return AFTER_UNDERSCORE
        .matcher(lowered)
        .replaceAll(letter -> Matcher.quoteReplacement(letter.group(1).toUpperCase(Locale.ROOT)));
  }
}
