package io.twinbase.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** A configuration that {@code init} has written. */
record InitOutputInspector(String text) {
  private Map<?, ?> mappings() {
    return map(map(new Load(LoadSettings.builder().build()).loadFromString(text)).get("mappings"));
  }

  private static Map<?, ?> map(@Nullable Object value) {
    return (Map<?, ?>) requireNonNull(value);
  }

  /** Each mapping with its embeds, as in {@code orders(items: item, tags: tag via order_tag)}. */
  List<String> outline() {
    return mappings().entrySet().stream()
        .map(mapping -> mapping.getKey() + embeds(map(mapping.getValue())))
        .toList();
  }

  private static String embeds(Map<?, ?> shape) {
    return !shape.containsKey("embed")
        ? ""
        : map(shape.get("embed")).entrySet().stream()
            .map(embed -> embed.getKey() + ": " + tables(map(embed.getValue())))
            .collect(joining(", ", "(", ")"));
  }

  private static String tables(Map<?, ?> embed) {
    Object through = embed.get("through");
    Object link = through instanceof Map<?, ?> detailed ? detailed.get("table") : through;
    return embed.get("table") + (link == null ? "" : " via " + link) + embeds(embed);
  }

  @Nullable String at(String mapping, String key) {
    Object value = map(mappings().get(mapping)).get(key);
    return value == null ? null : value.toString();
  }

  List<String> leftOut() {
    return Pattern.compile("# Left out: ([^ :]+)")
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  /** The comment above the first key of this name that has one. */
  String commentOn(String key) {
    Matcher comment = Pattern.compile("((?: *#.*\n)+) *" + key + ":").matcher(text);
    return comment.find() ? comment.group(1).replaceAll("\\s*#\\s*", " ").strip() : "";
  }
}
