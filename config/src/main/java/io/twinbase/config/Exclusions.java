package io.twinbase.config;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.HiddenFields;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the names under {@code exclude} that are not columns. Such a name may be a document's
 * field, or something that does not exist yet. It may also be a typing error, and then the column
 * that was meant would be replicated.
 */
final class Exclusions {
  private Exclusions() {}

  static void requireEffective(Shape shape, Table table, Node node, NodeBinder.Context context) {
    for (Word word : shape.excluded()) {
      if (Names.find(table, word.text()).isEmpty()) {
        requireOutsideEmbeds(word, node);
        requireOutsideColumns(word, node);
        requireNoTypo(word, shape, table, node, context.edited());
        if (context.toDocuments()) {
          requireUnmapped(word, node);
        }
      }
    }
  }

  /**
   * A column that {@code fields} names is meant to be replicated, however similar its name is. Once
   * the mapping has run as it is written, a column with a merely similar name is a newcomer, and
   * the exclusion cannot have meant it.
   */
  private static void requireNoTypo(
      Word word, Shape shape, Table table, Node node, boolean edited) {
    Set<String> named =
        shape.fields().stream()
            .map(spec -> Names.column(table, spec.column()).name())
            .collect(Collectors.toSet());
    HiddenFields excluded = HiddenFields.named(List.of(word.text()));
    for (Binding binding : node.fields()) {
      String column = binding.column().name();
      if (binding.role() != Binding.Role.ROW_KEY
          && !named.contains(column)
          && (excluded.hides(column)
              || (edited && Word.isNear(word.text(), List.of(column, binding.field()))))) {
        throw word.problem(
            "'" + word.text() + "' is not a column of " + table.name() + ".",
            "Did you mean '"
                + column
                + "'? If not, name "
                + column
                + " under 'fields', with 'others: true'.");
      }
    }
  }

  private static void requireOutsideEmbeds(Word word, Node node) {
    String name = word.text();
    for (Node embed : node.nested().toList()) {
      if (liesInside(name, embed.name())) {
        throw word.problem(
            "'" + name + "' lies inside the embed '" + embed.name() + "'.",
            "List '"
                + name.split("\\.", embed.path().size() + 1)[embed.path().size()]
                + "' under that embed's own 'exclude'.");
      }
    }
  }

  private static void requireOutsideColumns(Word word, Node node) {
    String name = word.text();
    Stream<Binding> key = node.kind() == Node.Kind.ROOT ? Stream.empty() : node.key().stream();
    Stream.concat(key, node.inOneObject().flatMap(part -> part.fields().stream()))
        .flatMap(Exclusions::namesOf)
        .filter(whole -> liesInside(name, whole))
        .findFirst()
        .ifPresent(
            whole -> {
              throw word.problem(
                  "'"
                      + name
                      + "' lies inside '"
                      + whole
                      + "', which is replicated whole, as one column.",
                  "Exclude all of '"
                      + whole
                      + "', or give the parts that you want columns of their own under 'fields', as"
                      + " in '"
                      + whole
                      + ".NAME: COLUMN'.");
            });
  }

  private static Stream<String> namesOf(Binding binding) {
    return Stream.concat(
        Stream.of(binding.column().name(), binding.field()),
        binding.column().lineage().formerNames().stream());
  }

  private static boolean liesInside(String inner, String outer) {
    HiddenFields excluded = HiddenFields.named(List.of(inner));
    return excluded.touches(outer) && !excluded.hides(outer);
  }

  private static void requireUnmapped(Word word, Node node) {
    String name = word.text();
    if (name.equals(DocumentReader.ID) && node.kind() == Node.Kind.ROOT) {
      throw word.problem("A document's _id cannot be left out.", "Remove it from 'exclude'.");
    }
    for (List<String> path : node.paths()) {
      String field = String.join(".", path);
      if (field.equals(name) || field.startsWith(name + ".")) {
        throw word.problem(
            "'" + name + "' is under 'exclude', and the mapping has the field '" + field + "'.",
            "Remove one of the two.");
      }
    }
  }
}
