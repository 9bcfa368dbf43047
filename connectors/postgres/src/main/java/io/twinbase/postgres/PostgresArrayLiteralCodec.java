package io.twinbase.postgres;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * Parses and formats array literals, such as <code>{{1,"a,b"},{NULL,""}}</code>. The driver can
 * parse them only in a result set, and not in the WAL.
 */
final class PostgresArrayLiteralCodec {
  private final String text;
  private final Function<String, Value> element;
  private int at;

  private PostgresArrayLiteralCodec(String text, Function<String, Value> element) {
    this.text = text;
    this.element = element;
  }

  static Value read(String text, Function<String, Value> element) {
    if (!text.startsWith("{") || !text.endsWith("}")) {
      throw PostgresLiteralCodec.retyped();
    }
    return new PostgresArrayLiteralCodec(text, element).next();
  }

  private Value next() {
    char first = text.charAt(at);
    return first == '{' ? array() : first == '"' ? quoted() : bare();
  }

  private Value array() {
    List<Value> elements = new ArrayList<>();
    at++;
    while (text.charAt(at) != '}') {
      elements.add(next());
      at += text.charAt(at) == ',' ? 1 : 0;
    }
    at++;
    return new Value.Array(elements);
  }

  private Value quoted() {
    StringBuilder content = new StringBuilder();
    for (at++; text.charAt(at) != '"'; at++) {
      at += text.charAt(at) == '\\' ? 1 : 0;
      content.append(text.charAt(at));
    }
    at++;
    return element.apply(content.toString());
  }

  private Value bare() {
    int start = at;
    while (text.charAt(at) != ',' && text.charAt(at) != '}') {
      at++;
    }
    String content = text.substring(start, at);
    return content.equals("NULL") ? NULL : element.apply(content);
  }

  /**
   * Formats an array. An inner array is a further dimension if {@code nests} is true, and otherwise
   * an element.
   */
  static String write(Value.Array array, boolean nests, Function<Value, String> element) {
    StringJoiner literal = new StringJoiner(",", "{", "}");
    for (Value each : array.elements()) {
      if (each == NULL) {
        literal.add("NULL");
      } else if (nests && each instanceof Value.Array inner) {
        literal.add(write(inner, true, element));
      } else {
        literal.add(quote(element.apply(each)));
      }
    }
    return literal.toString();
  }

  static String ofTexts(List<?> texts) {
    StringJoiner array = new StringJoiner(",", "{", "}");
    for (Object text : texts) {
      array.add(text == NULL ? "NULL" : quote(text.toString()));
    }
    return array.toString();
  }

  private static String quote(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
