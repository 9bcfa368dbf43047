package io.twinbase.engine.report;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds an object for a report. */
public final class JsonObjectBuilder {
  private final Map<String, Value> fields = new LinkedHashMap<>();

  private JsonObjectBuilder() {}

  public static JsonObjectBuilder object() {
    return new JsonObjectBuilder();
  }

  public static <T> Value array(Collection<T> items, Function<T, Value> each) {
    return new Value.Array(items.stream().map(each).toList());
  }

  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  public JsonObjectBuilder with(String name, @Nullable Value value) {
    fields.put(name, value == null ? NULL : value);
    return this;
  }

  public JsonObjectBuilder with(String name, @Nullable String text) {
    return with(name, text == null ? NULL : new Value.Text(text));
  }

  public JsonObjectBuilder with(String name, @Nullable Enum<?> constant) {
    return with(name, constant == null ? null : word(constant));
  }

  public JsonObjectBuilder with(String name, @Nullable Instant moment) {
    return with(
        name, moment == null ? NULL : new Value.Time(moment.truncatedTo(ChronoUnit.MILLIS)));
  }

  public JsonObjectBuilder with(String name, long number) {
    return with(name, new Value.Int(number));
  }

  public JsonObjectBuilder with(String name, boolean flag) {
    return with(name, new Value.Bool(flag));
  }

  public Value done() {
    return new Value.Struct(fields);
  }
}
