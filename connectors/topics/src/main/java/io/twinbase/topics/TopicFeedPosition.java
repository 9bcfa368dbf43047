package io.twinbase.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Json;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * The position of a feed that reads Kafka topics.
 *
 * @param brokers the brokers as configured, because offsets mean nothing in another cluster
 * @param tables the tables that the feed was reading; a topic that appears later for such a table
 *     is read from its start
 */
record TopicFeedPosition(String brokers, Set<String> tables, Map<TopicPartition, Long> offsets) {
  private static String prefix(String brokers) {
    return "topics at " + brokers + " ";
  }

  /**
   * Parses a position, or returns empty if it belongs to another kind of feed or to other brokers.
   */
  static Optional<TopicFeedPosition> parse(String brokers, String token) {
    if (!token.startsWith(prefix(brokers))) {
      return Optional.empty();
    }
    TopicFeedPosition position = new TopicFeedPosition(brokers, new HashSet<>(), new HashMap<>());
    for (Value entry :
        ((Value.Array) Json.parse(token.substring(prefix(brokers).length()).getBytes(UTF_8)))
            .elements()) {
      if (entry instanceof Value.Array place) {
        List<String> words = place.elements().stream().map(Values::text).toList();
        position.offsets.put(
            new TopicPartition(words.get(0), Integer.parseInt(words.get(1))),
            Long.parseLong(words.get(2)));
      } else {
        position.tables.add(Values.text(entry));
      }
    }
    return Optional.of(position);
  }

  String token() {
    return prefix(brokers)
        + Json.compact(
            new Value.Array(
                Stream.<Value>concat(
                        tables.stream().map(Value.Text::new),
                        offsets.entrySet().stream()
                            .map(
                                place ->
                                    new Value.Array(
                                        List.of(
                                            new Value.Text(place.getKey().topic()),
                                            new Value.Int(place.getKey().partition()),
                                            new Value.Int(place.getValue())))))
                    .toList()));
  }
}
