package io.twinbase.config.proposal;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Reads the names of an application's models from the names of its tables.
 *
 * @param django whether the tables are Django's, which names the model {@code OrderItem} of the app
 *     {@code shop} as {@code shop_orderitem}
 */
public record OrmModelNames(boolean django) {
  public static OrmModelNames of(Collection<String> tables) {
    return new OrmModelNames(
        tables.stream().map(OrmModelNames::unqualified).anyMatch("django_migrations"::equals));
  }

  /** A table's name without its schema. */
  static String unqualified(String table) {
    return table.substring(table.lastIndexOf('.') + 1).replace("\"", "");
  }

  /** The name of a table's model, in snake case. */
  String model(String table) {
    String name = NounInflector.snakeCase(unqualified(table));
    return django ? name.substring(name.lastIndexOf('_') + 1) : name;
  }

  /**
   * Whether a table is named for a field and not for a model. Django keeps the many-to-many field
   * {@code categories} of {@code shop_product} in {@code shop_product_categories}.
   */
  boolean isOfField(String table, Collection<String> tables) {
    return django
        && tables.stream()
            .anyMatch(owner -> unqualified(owner).contains("_") && table.startsWith(owner + "_"));
  }

  /**
   * What a table's name adds to the name of another, in snake case: {@code items} for {@code
   * order_items} and {@code orders}. Empty if it does not begin with that name.
   */
  Optional<String> remainder(String table, String parent) {
    List<String> words = NounInflector.words(unqualified(table));
    String stem = unqualified(parent);
    String name = NounInflector.snakeCase(unqualified(table));
    return IntStream.range(1, words.size())
        .filter(count -> NounInflector.same(String.join("", words.subList(0, count)), stem))
        .mapToObj(count -> String.join("_", words.subList(count, words.size())))
        .findFirst()
        .or(
            () ->
                // Django, and MySQL with lower_case_table_names, run a model's words together.
                Optional.of(NounInflector.snakeCase(stem))
                    .filter(name::startsWith)
                    .map(start -> name.substring(start.length()))
                    .filter(rest -> rest.matches("\\p{L}{3,}.*")));
  }
}
