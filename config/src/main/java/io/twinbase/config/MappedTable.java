package io.twinbase.config;

import java.util.List;
import java.util.stream.Stream;

/**
 * One place where a mapping names a table: its root, an embed or a link table.
 *
 * @param path the names of the nodes that lead to it; empty for the root
 */
public record MappedTable(List<String> path, Word table, Shape shape) {
  /** The root first. */
  public static List<MappedTable> all(Word root, Shape shape) {
    return under(List.of(), root, shape).toList();
  }

  private static Stream<MappedTable> under(List<String> path, Word table, Shape shape) {
    return Stream.concat(
        Stream.of(new MappedTable(path, table, shape)),
        shape.embeds().stream().flatMap(embed -> of(path, embed)));
  }

  private static Stream<MappedTable> of(List<String> parent, EmbedSpec embed) {
    Word value = embed.value();
    Shape shape =
        value == null
            ? embed.shape()
            : embed.shape().withFields(List.of(FieldSpec.plain(embed.name(), value)), false);
    List<String> path = child(parent, embed.nodeName());
    EmbedSpec link = embed.through();
    return link == null
        ? under(path, embed.table(), shape)
        : Stream.concat(
            Stream.of(new MappedTable(path, link.table(), link.shape())),
            under(child(path, EmbedSpec.flat(embed.table().text())), embed.table(), shape));
  }

  private static List<String> child(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  /** The fields that {@code fields} gives to a column of this name. */
  public List<String> fieldsOf(String column) {
    return shape.fields().stream()
        .filter(field -> Names.fold(field.column().text()).equals(Names.fold(column)))
        .map(field -> field.field().text())
        .toList();
  }

  /** Whether {@code fields} or {@code exclude} has a column of this name. */
  public boolean names(String column) {
    return !fieldsOf(column).isEmpty()
        || shape.excluded().stream()
            .anyMatch(word -> Names.fold(word.text()).equals(Names.fold(column)));
  }

  /** How a message refers to this place. */
  public String describe(String mapping) {
    return (path.isEmpty() ? "" : "embed " + String.join(".", path) + " of ")
        + "mapping "
        + mapping;
  }
}
