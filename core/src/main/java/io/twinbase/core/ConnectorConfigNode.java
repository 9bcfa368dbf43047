package io.twinbase.core;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A part of the configuration that only one connector can interpret. Each method throws a {@link
 * Problem} with the line number if the setting does not have the shape that the method asks for.
 */
public interface ConnectorConfigNode {
  /** Returns the YAML key of this setting. */
  String name();

  boolean isMap();

  String text();

  boolean flag();

  Duration duration();

  /** Parses this setting as a cron expression. */
  RunSchedule timing();

  /** Returns the elements of a list. A single value counts as a list of one. */
  List<ConnectorConfigNode> items();

  /** The values of a map, in order. */
  List<ConnectorConfigNode> entries();

  Optional<ConnectorConfigNode> find(String key);

  ConnectorConfigNode require(String key, String fix);

  /** Checks that a map has only the given keys. {@code what} completes "a key of...". */
  ConnectorConfigNode allowing(String what, List<String> keys);

  Problem problem(String reason, String fix);

  /**
   * Returns the error for an unknown word in this setting, which suggests the nearest known word.
   */
  Problem unknown(String word, String what, Collection<String> known);
}
