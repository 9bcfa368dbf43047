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
 * A feed's position.
 *
 * @param brokers as they are configured, since offsets mean nothing in another cluster
 * @param tables those that it followed; a topic that one of them gains later is read from its start
 */
record TopicFeedPosition(String brokers, Set<String> tables, Map<TopicPartition, Long> offsets) {
  private static String prefix(String brokers) {
    return "topics at " + brokers + " ";
  }

  /** Empty for the position of another feed. */
  static Optional<TopicFeedPosition> parse(String brokers, String token) {
    if (!token.startsWith(prefix(brokers))) {
      return Optional.empty();
    }
    TopicFeedPosition bookmark = new TopicFeedPosition(brokers, new HashSet<>(), new HashMap<>());
    for (Value entry :
        ((Value.Array) Json.parse(token.substring(prefix(brokers).length()).getBytes(UTF_8)))
            .elements()) {
      if (entry instanceof Value.Array place) {
        List<String> words = place.elements().stream().map(Values::text).toList();
        bookmark.offsets.put(
            new TopicPartition(words.get(0), Integer.parseInt(words.get(1))),
            Long.parseLong(words.get(2)));
      } else {
        bookmark.tables.add(Values.text(entry));
      }
    }
    return Optional.of(bookmark);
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
