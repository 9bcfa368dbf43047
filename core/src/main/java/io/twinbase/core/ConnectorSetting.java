package io.twinbase.core;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A part of the configuration whose grammar only one connector knows. Where it has not the shape
 * that is asked for, each method throws a {@link Problem} with its line.
 */
public interface ConnectorSetting {
  /** The key that it stands under. */
  String name();

  boolean isMap();

  String text();

  boolean flag();

  Duration duration();

  /** A cron line. */
  RunTimes timing();

  /** The elements of a list, or one value by itself. */
  List<ConnectorSetting> items();

  /** The values of a map, in order. */
  List<ConnectorSetting> entries();

  Optional<ConnectorSetting> find(String key);

  ConnectorSetting require(String key, String fix);

  /** Checks that a map has none but the given keys. {@code what} completes "a key of...". */
  ConnectorSetting allowing(String what, List<String> keys);

  Problem problem(String reason, String fix);

  /** The error for a word in it that is none of the known ones, with the nearest of them. */
  Problem unknown(String word, String what, Collection<String> known);
}
