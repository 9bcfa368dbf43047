package io.twinbase.config;

import io.twinbase.core.Problem;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** A piece of the configuration's text, which knows where it stands so that errors can say so. */
public record Word(String text, String file, int line) {
  private static final int LISTED = 12;

  public Problem problem(String reason, String fix) {
    return Problem.setup(file + ":" + line + ": " + reason, fix);
  }

  Word saying(String other) {
    return new Word(other, file, line);
  }

  /** The error for a word that is none of the known ones, with the nearest of them. */
  Problem unknown(String what, Collection<String> known) {
    return problem("'" + text + "' is not " + what + ".", suggestion(text, known));
  }

  /** Advice for someone who gave a name that is none of the known ones. */
  public static String suggestion(String given, Collection<String> known) {
    Function<String, Integer> distance =
        name ->
            LevenshteinDistance.getDefaultInstance()
                .apply(name.toLowerCase(Locale.ROOT), given.toLowerCase(Locale.ROOT));
    Optional<String> nearest = known.stream().min(Comparator.comparing(distance));
    if (nearest.isEmpty()) {
      return "There are none.";
    }
    boolean near =
        distance.apply(nearest.get()) <= (given.length() < 4 ? 1 : Math.max(2, given.length() / 3));
    return near || known.size() > LISTED
        ? "Did you mean '" + nearest.get() + "'?"
        : "Use one of: " + String.join(", ", known) + ".";
  }

  /** Leaves the text out, as it may hold a password. */
  @Override
  public String toString() {
    return file + ":" + line;
  }
}
