package io.twinbase.config;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations that are written as a number and a unit, such as 30s, 10m, 12h or 90d. */
public final class DurationParser {
  private static final Pattern DURATION = Pattern.compile("(\\d{1,6}) ?([smhd])");

  private DurationParser() {}

  public static Optional<Duration> parse(String text) {
    return Optional.of(DURATION.matcher(text))
        .filter(Matcher::matches)
        .map(
            given ->
                Duration.parse(
                    (given.group(2).equals("d") ? "P" : "PT") + given.group(1) + given.group(2)));
  }
}
