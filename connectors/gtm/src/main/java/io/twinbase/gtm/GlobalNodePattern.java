package io.twinbase.gtm;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A pattern that matches nodes of a global, such as {@code ^CLIENT(id,"PHONE",seq)}. */
record GlobalNodePattern(String global, List<Subscript> subscripts) {
  /** The largest number of subscripts that GT.M allows. */
  static final int MOST_SUBSCRIPTS = 31;

  static final String GLOBAL = "\\^[%A-Za-z][A-Za-z0-9]{0,30}";
  static final Variable ANY = new Variable("*");

  private static final String NUMBER =
      "0|-?(?:[1-9]\\d{0,17}+(?:\\.\\d{0,17}[1-9])?|\\.\\d{0,17}[1-9])";
  private static final String SUBSCRIPT =
      "\"(?:[^\"\\p{Cntrl}]|\"\")++\"|" + NUMBER + "|[\\p{L}_][\\p{L}\\d_]*+|\\*";
  private static final Pattern EACH = Pattern.compile(SUBSCRIPT);
  private static final Pattern WHOLE =
      Pattern.compile(
          "("
              + GLOBAL
              + ")(?:\\(((?: *+(?:"
              + SUBSCRIPT
              + ") *+(?:,(?! *\\))|(?=\\)))){1,"
              + MOST_SUBSCRIPTS
              + "})\\))?");

  /** One of the subscripts between the parentheses. */
  sealed interface Subscript {}

  record Constant(String raw) implements Subscript {}

  /** A subscript that matches any value. It is named after the column that holds the value. */
  record Variable(String name) implements Subscript {}

  /** Parses a pattern, or returns empty if the text is not a valid pattern. */
  static Optional<GlobalNodePattern> parse(String text, MumpsTextEncoding encoding) {
    Matcher whole = WHOLE.matcher(text.strip());
    if (!whole.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new GlobalNodePattern(
            whole.group(1),
            EACH.matcher(requireNonNullElse(whole.group(2), ""))
                .results()
                .map(each -> subscript(each.group(), encoding))
                .toList()));
  }

  private static Subscript subscript(String text, MumpsTextEncoding encoding) {
    if (text.startsWith("\"")) {
      return new Constant(encoding.raw(text.substring(1, text.length() - 1).replace("\"\"", "\"")));
    }
    return isNumber(text) ? new Constant(text) : new Variable(text);
  }

  /**
   * Returns whether M treats a string as a number, which it does only for the number's canonical
   * form.
   */
  static boolean isNumber(String raw) {
    return raw.matches(NUMBER) && new BigDecimal(raw).precision() <= 18;
  }

  /** Returns a string as an M literal. */
  static String literal(String raw) {
    return isNumber(raw) ? raw : '"' + raw.replace("\"", "\"\"") + '"';
  }

  int depth() {
    return subscripts.size();
  }

  GlobalNodePattern upTo(int depth) {
    return new GlobalNodePattern(global, subscripts.subList(0, depth));
  }

  GlobalNodePattern under(List<? extends Subscript> more) {
    return new GlobalNodePattern(
        global, Stream.<Subscript>concat(subscripts.stream(), more.stream()).toList());
  }

  List<String> variables() {
    return subscripts.stream()
        .flatMap(
            each -> each instanceof Variable variable ? Stream.of(variable.name()) : Stream.empty())
        .toList();
  }

  /**
   * Returns whether another pattern equals this pattern or is a descendant of it, ignoring the
   * names of variables.
   */
  boolean covers(GlobalNodePattern other) {
    return other.depth() >= depth() && other.upTo(depth()).code().equals(code());
  }

  /**
   * Returns the pattern as M code, in which the variables are {@code k(1)}, {@code k(2)} and so on.
   */
  String code() {
    return format(index -> "k(" + (index + 1) + ")");
  }

  /**
   * Formats the pattern. The function supplies the text of each variable from its index among the
   * variables.
   */
  String format(IntFunction<String> variable) {
    return format(variable, GlobalNodePattern::literal);
  }

  /**
   * Formats the pattern for the head of a trigger definition, where a negative or fractional number
   * must be quoted.
   */
  String asPattern(IntFunction<String> variable) {
    return format(
        variable, raw -> isNumber(raw) && !raw.matches("\\d+") ? '"' + raw + '"' : literal(raw));
  }

  private String format(IntFunction<String> variable, UnaryOperator<String> literal) {
    List<String> parts = new ArrayList<>();
    int variables = 0;
    for (Subscript subscript : subscripts) {
      parts.add(
          subscript instanceof Constant constant
              ? literal.apply(constant.raw())
              : variable.apply(variables++));
    }
    return parts.isEmpty() ? global : global + "(" + String.join(",", parts) + ")";
  }
}
