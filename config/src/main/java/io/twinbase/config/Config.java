package io.twinbase.config;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A {@code twinbase.yaml}, checked as far as it can be without its stores.
 *
 * @param directory what relative paths are relative to
 */
public record Config(
    String name, Path directory, Path ledger, List<StoreSpec> stores, List<MappingSpec> mappings) {
  public static Config load(Path file) {
    return load(file, System.getenv());
  }

  public static Config load(Path file, Map<String, String> environment) {
    return ConfigParser.parse(file, Yaml.load(file, environment));
  }

  /** An entry of {@code stores}. */
  public record StoreSpec(String name, Word url, @Nullable Word password) {}

  /** An entry of {@code mappings}. */
  public record MappingSpec(Word name, Sides<PlaceSpec> places, boolean oneWay, Shape shape) {
    public Place place(Side side) {
      return new Place(places.get(side).store(), places.get(side).dataset().text());
    }

    public List<String> stores() {
      return List.of(places.first().store(), places.second().store());
    }
  }

  /** One side of a mapping. */
  public record PlaceSpec(String store, Word dataset) {}

  /**
   * What a mapping or an embed says of one table's columns.
   *
   * @param others whether columns that {@code fields} leaves out are mapped under their own names
   */
  public record Shape(
      List<FieldSpec> fields,
      boolean others,
      List<Word> excluded,
      List<MergeSpec> merges,
      List<EmbedSpec> embeds) {}

  /** A column and the name of its field. */
  public record FieldSpec(Word field, Word column) {}

  /** An entry of {@code merge}. */
  public record MergeSpec(Word field, Binding.Role role) {}

  /**
   * An entry of {@code embed}.
   *
   * @param join the columns of a foreign key, or with {@code joinedTo} the embedded table's columns
   * @param joinedTo the parent's columns, where the join is spelled out
   */
  public record EmbedSpec(
      Word name, Word table, List<Word> join, List<Word> joinedTo, Shape shape) {}
}
