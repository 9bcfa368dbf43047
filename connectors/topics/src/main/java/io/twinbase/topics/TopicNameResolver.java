package io.twinbase.topics;

import io.twinbase.core.schema.Dataset;
import java.util.List;
import java.util.Locale;

/**
 * Maps tables to the Kafka topics that carry their changes. Case is ignored, because Twinbase shows
 * in lower case the names that a database stores in upper case.
 */
record TopicNameResolver(String pattern, List<Dataset> tables) {
  /**
   * Returns a table's topic. If the table's name has a schema, that schema replaces the pattern's.
   * As in Debezium, a character that a topic name cannot contain becomes an underscore.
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
   * Returns the tables of a topic that a message may refer to. The message may name its table with
   * any qualifiers, or name no table.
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
