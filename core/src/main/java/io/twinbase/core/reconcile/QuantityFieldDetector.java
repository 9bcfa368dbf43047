package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ColumnToFieldConversion;
import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Values;
import java.util.List;

/**
 * Recognises the fields that applications may add to or subtract from. If both sides take 1 from a
 * stock of 100, both hold 99 and one sale is lost. So concurrent edits to such a field are a
 * conflict even if they are equal.
 */
final class QuantityFieldDetector {
  private QuantityFieldDetector() {}

  /**
   * Whether a field's values are amounts, if they are numbers. A key, a reference, an edit time and
   * a code that stands for a word, a truth value or a date are not amounts.
   */
  static boolean isQuantity(Mapping mapping, FieldPath field) {
    ColumnBinding binding = mapping.binding(field).orElse(null);
    if (binding == null || mapping.oneWay() || binding.role() != ColumnBinding.Role.WRITABLE) {
      return false;
    }
    TableNode node = mapping.node(field.row());
    return showsAmounts(binding)
        && !identifiesARow(node, binding)
        && !binding.name().equals(node.policy().editedAt());
  }

  private static boolean showsAmounts(ColumnBinding binding) {
    ColumnToFieldConversion conversion =
        binding.conversion() instanceof ColumnToFieldConversion.OrElse orElse
            ? orElse.inner()
            : binding.conversion();
    ColumnType shown = conversion.shownType(binding.column().type());
    return !(conversion instanceof ColumnToFieldConversion.Listed
        || shown instanceof ColumnType.Truth
        || shown instanceof ColumnType.Timestamp);
  }

  private static boolean identifiesARow(TableNode node, ColumnBinding binding) {
    String column = binding.column().name();
    return binding.references() != null
        || node.table().key().contains(column)
        || node.table().unique().contains(List.of(column))
        || node.table().foreignKeys().stream().anyMatch(key -> key.columns().contains(column))
        || node.embeds().stream().anyMatch(embed -> embed.join().parentColumns().contains(column));
  }

  /** Whether a field is a quantity, and each of two versions has a number in it. */
  static boolean holdsAmounts(
      Mapping mapping, FieldPath field, RecordContent one, RecordContent other) {
    return Values.number(one.get(field)) != null
        && Values.number(other.get(field)) != null
        && isQuantity(mapping, field);
  }

  /** Whether an open conflict on a field, or on its group, may stand for a lost increment. */
  static boolean isOpenOnAmount(
      Mapping mapping, FieldPath field, RecordContent one, RecordContent other) {
    if (field.isExistence() || mapping.rule(field) != ConflictRule.MANUAL) {
      return false;
    }
    List<FieldPath> group = mapping.together(field);
    List<FieldPath> differing =
        group.stream()
            .filter(each -> !mapping.alike(each, one.get(each), other.get(each)))
            .toList();
    return (differing.isEmpty() ? group : differing)
        .stream().anyMatch(each -> holdsAmounts(mapping, each, one, other));
  }
}
