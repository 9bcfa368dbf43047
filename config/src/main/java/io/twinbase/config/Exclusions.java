package io.twinbase.config;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.HiddenFields;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Checks the names under {@code exclude} that are not columns. Such a name may be a document's
 * field, or something that does not exist yet. It may also be a typing error, and then the column
 * that was meant would be replicated.
 */
final class Exclusions {
  private Exclusions() {}

  static void requireEffective(Shape shape, Table table, Node node, boolean toDocuments) {
    for (Word word : shape.excluded()) {
      if (Names.find(table, word.text()).isEmpty()) {
        requireNoTypo(word, shape, table, node);
        if (toDocuments) {
          requireUnmapped(word, node);
        }
      }
    }
  }

  /** A column that {@code fields} names is meant to be replicated, however similar its name is. */
  private static void requireNoTypo(Word word, Shape shape, Table table, Node node) {
    Set<String> named =
        shape.fields().stream()
            .map(spec -> Names.column(table, spec.column()).name())
            .collect(Collectors.toSet());
    HiddenFields excluded = HiddenFields.named(List.of(word.text()));
    for (Binding binding : node.fields()) {
      String column = binding.column().name();
      if (binding.role() != Binding.Role.ROW_KEY
          && !named.contains(column)
          && !word.text().startsWith(binding.field() + ".")
          && (excluded.hides(column)
              || Word.isNear(word.text(), List.of(column, binding.field())))) {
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

  private static void requireUnmapped(Word word, Node node) {
    String name = word.text();
    if (name.equals(DocumentReader.ID) && node.kind() == Node.Kind.ROOT) {
      throw word.problem("A document's _id cannot be left out.", "Remove it from 'exclude'.");
    }
    for (Node embed : node.nested().toList()) {
      if (name.startsWith(embed.name() + ".")) {
        throw word.problem(
            "'" + name + "' lies inside the embed '" + embed.name() + "'.",
            "List '"
                + name.substring(embed.name().length() + 1)
                + "' under that embed's own 'exclude'.");
      }
    }
    for (List<String> path : node.paths()) {
      String field = String.join(".", path);
      if (name.startsWith(field + ".")) {
        throw word.problem(
            "'" + name + "' lies inside '" + field + "', which is replicated whole, as one column.",
            "Exclude all of '"
                + field
                + "', or give the parts that you want columns of their own under 'fields', as in '"
                + field
                + ".NAME: COLUMN'.");
      } else if (field.equals(name) || field.startsWith(name + ".")) {
        throw word.problem(
            "'" + name + "' is under 'exclude', and the mapping has the field '" + field + "'.",
            "Remove one of the two.");
      }
    }
  }
}
