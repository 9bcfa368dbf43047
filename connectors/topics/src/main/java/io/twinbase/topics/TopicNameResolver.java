package io.twinbase.topics;

import io.twinbase.core.schema.Dataset;
import java.util.List;
import java.util.Locale;

/**
 * Which topic has which table's changes. Case does not count, as Twinbase shows in small letters
 * what a database has in capitals.
 */
record TopicNameResolver(String pattern, List<Dataset> tables) {
  /**
   * A table of another schema puts its own in the place of the pattern's. Like Debezium, it makes
   * an underscore of what no topic can have.
   */
  String of(Dataset table) {
    String place =
        table.name().contains(".") ? pattern.replaceFirst("(?<=\\.)[^.]+\\.\\*", "*") : pattern;
    return place.replace("*", unquoted(table).replaceAll("[^\\w.-]", "_"));
  }

  private static String unquoted(Dataset table) {
    return table.name().replace("\"", "");
  }

  List<Dataset> tablesIn(String topic) {
    return tables.stream().filter(table -> of(table).equalsIgnoreCase(topic)).toList();
  }

  /**
   * Those of a topic's tables that a message may mean, as it names one with as much before it as
   * its writer likes, or none.
   */
  List<Dataset> matchingTables(List<Dataset> inTopic, String named) {
    String full = "." + named.toLowerCase(Locale.ROOT);
    return pattern.contains("*") || named.isEmpty()
        ? inTopic
        : inTopic.stream()
            .filter(table -> full.endsWith("." + unquoted(table).toLowerCase(Locale.ROOT)))
            .toList();
  }
}
