package io.twinbase.config.proposal;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the name that an application has, or would have, for the rows that a parent embeds. */
record EmbedNameChooser(OrmModelNames models) {
  // Two matching fields, such as `name` and `created_at`, may be a coincidence.
  private static final int FEWEST_MATCHING_FIELDS = 3;

  /**
   * Returns the conventional name in snake case, such as {@code items} for {@code shop_orderitem}
   * in {@code shop_order}.
   */
  String usual(Table table, ForeignKey key, @Nullable LinkTable link) {
    Optional<String> remainder = models.remainder(table.name(), key.parent());
    if (link == null) {
      String name = remainder.orElseGet(() -> models.model(table.name()));
      return table.isUnique(key.columns()) ? name : NounInflector.plural(name);
    }
    String far = link.opposite(key).parent();
    if (far.equals(key.parent())) {
      return remainder.orElseGet(() -> models.model(table.name()));
    }
    // Django ends the name of a link table with that of the model's field. Prisma joins the two
    // model names with "To".
    return remainder
        .filter(field -> models.django())
        .orElseGet(() -> NounInflector.plural(models.model(far)));
  }

  /** The field in which the parent's documents have such rows, if exactly one stands out. */
  Optional<String> existing(
      Table parent,
      DocumentSample documents,
      Table table,
      ForeignKey key,
      @Nullable LinkTable link) {
    boolean many = !table.isUnique(key.columns());
    List<String> candidates =
        documents.fields().stream()
            .filter(field -> !field.contains(".") && !field.contains("${"))
            .filter(field -> parent.columnNames().stream().noneMatch(isSpelledLike(field)))
            .filter(field -> documents.at(field).hasArrays() == many)
            .filter(field -> many || documents.at(field).hasObjects())
            .filter(field -> link != null || !documents.at(field).hasScalars())
            .toList();
    String usual = usual(table, key, link);
    String model = models.model(link == null ? table.name() : link.opposite(key).parent());
    return only(
            candidates,
            field -> NounInflector.same(field, usual) || NounInflector.same(field, model))
        .or(
            () ->
                only(candidates, field -> link != null && NounInflector.same(field, model + "_id")))
        .or(() -> only(candidates, field -> link == null && isLike(field, documents, table)));
  }

  /** Whether {@code items} holds {@code line_items}, going by its name and by its fields. */
  private boolean isLike(String field, DocumentSample documents, Table table) {
    List<String> fields =
        documents.at(field).fields().stream().filter(name -> !name.matches("_?id")).toList();
    long matching =
        fields.stream()
            .filter(name -> table.columnNames().stream().anyMatch(isSpelledLike(name)))
            .count();
    return NounInflector.plural(NounInflector.compact(models.model(table.name())))
            .endsWith(NounInflector.plural(NounInflector.compact(field)))
        ? matching > 0 || fields.isEmpty()
        : matching >= FEWEST_MATCHING_FIELDS && matching * 2 > fields.size();
  }

  private static Predicate<String> isSpelledLike(String field) {
    return column -> NounInflector.compact(column).equals(NounInflector.compact(field));
  }

  private static Optional<String> only(List<String> fields, Predicate<String> fits) {
    List<String> fitting = fields.stream().filter(fits).toList();
    return fitting.size() == 1 ? Optional.of(fitting.get(0)) : Optional.empty();
  }
}
