package io.twinbase.config;

import io.twinbase.core.value.Value;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds a YAML map, with comments, to be written into a configuration file. */
public final class YamlMapBuilder {
  private final Map<String, Value> entries = new LinkedHashMap<>();

  /** The comment to write above each key, by the key's path. */
  private final Map<List<String>, String> comments = new HashMap<>();

  public YamlMapBuilder with(String key, Value value) {
    entries.put(key, value);
    return this;
  }

  public YamlMapBuilder with(String key, String text) {
    return with(key, new Value.Text(text));
  }

  public YamlMapBuilder with(String key, List<String> texts) {
    return with(key, new Value.Array(texts.stream().<Value>map(Value.Text::new).toList()));
  }

  /** Adds a nested map, unless that map is empty. */
  public YamlMapBuilder with(String key, YamlMapBuilder inner) {
    inner.comments.forEach(
        (path, text) -> comments.put(Stream.concat(Stream.of(key), path.stream()).toList(), text));
    return inner.isEmpty() ? this : with(key, inner.value());
  }

  /** Adds the entries of another section, with their comments. */
  public YamlMapBuilder withAll(YamlMapBuilder other) {
    entries.putAll(other.entries);
    comments.putAll(other.comments);
    return this;
  }

  /** Adds a sentence to the comment above a key, if the section has that key. */
  public YamlMapBuilder comment(String key, String sentence) {
    if (has(key)) {
      comments.merge(List.of(key), sentence, (first, second) -> first + " " + second);
    }
    return this;
  }

  /** Sets the comment above the key under which this section is put. */
  public YamlMapBuilder heading(String text) {
    comments.put(List.of(), text);
    return this;
  }

  Map<List<String>, String> comments() {
    return Map.copyOf(comments);
  }

  public YamlMapBuilder flag(String key) {
    return with(key, new Value.Bool(true));
  }

  public void remove(String key) {
    entries.remove(key);
    comments.keySet().removeIf(path -> path.indexOf(key) == 0);
  }

  public boolean has(String key) {
    return entries.containsKey(key);
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  public Value.Struct value() {
    return new Value.Struct(new LinkedHashMap<>(entries));
  }
}
