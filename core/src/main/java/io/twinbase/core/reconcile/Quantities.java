package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Values;
import java.util.List;

/**
 * Recognises the fields that applications may add to or subtract from. If both sides take 1 from a
 * stock of 100, both hold 99 and one sale is lost. So concurrent edits to such a field are a
 * conflict even if they are equal.
 */
final class Quantities {
  private Quantities() {}

  /**
   * Whether a field's values are amounts, if they are numbers. A key, a reference, an edit time and
   * a code that stands for a word, a truth value or a date are not amounts.
   */
  static boolean isQuantity(Mapping mapping, Field field) {
    Binding binding = mapping.binding(field).orElse(null);
    if (binding == null || mapping.oneWay() || binding.role() != Binding.Role.WRITABLE) {
      return false;
    }
    Node node = mapping.node(field.row());
    return showsAmounts(binding)
        && !identifiesARow(node, binding)
        && !binding.name().equals(node.policy().editedAt());
  }

  private static boolean showsAmounts(Binding binding) {
    Conversion conversion =
        binding.conversion() instanceof Conversion.OrElse orElse
            ? orElse.inner()
            : binding.conversion();
    ColumnType shown = conversion.shownType(binding.column().type());
    return !(conversion instanceof Conversion.Listed
        || shown instanceof ColumnType.Truth
        || shown instanceof ColumnType.Timestamp);
  }

  private static boolean identifiesARow(Node node, Binding binding) {
    String column = binding.column().name();
    return binding.references() != null
        || node.table().key().contains(column)
        || node.table().unique().contains(List.of(column))
        || node.table().foreignKeys().stream().anyMatch(key -> key.columns().contains(column))
        || node.embeds().stream().anyMatch(embed -> embed.join().parentColumns().contains(column));
  }

  /** Whether a field is a quantity, and each of two versions has a number in it. */
  static boolean holdsAmounts(Mapping mapping, Field field, Content one, Content other) {
    return Values.number(one.get(field)) != null
        && Values.number(other.get(field)) != null
        && isQuantity(mapping, field);
  }

  /** Whether an open conflict on a field, or on its group, may stand for a lost increment. */
  static boolean isOpenOnAmount(Mapping mapping, Field field, Content one, Content other) {
    if (field.isExistence() || mapping.rule(field) != Rule.MANUAL) {
      return false;
    }
    List<Field> group = mapping.together(field);
    List<Field> differing =
        group.stream()
            .filter(each -> !mapping.alike(each, one.get(each), other.get(each)))
            .toList();
    return (differing.isEmpty() ? group : differing)
        .stream().anyMatch(each -> holdsAmounts(mapping, each, one, other));
  }
}
