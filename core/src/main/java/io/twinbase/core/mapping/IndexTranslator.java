package io.twinbase.core.mapping;

import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.TableBlueprint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Translates a table's indexes into indexes for the other side of a mapping. */
public final class IndexTranslator {
  private IndexTranslator() {}

  /**
   * Returns the indexes whose columns are all mapped, with field names in place of column names. An
   * index loses its uniqueness if a conversion can make different values equal.
   */
  public static List<Index> translate(
      List<Index> indexes,
      List<ColumnBinding> columnBindings,
      Function<ColumnBinding, String> names) {
    return translate(indexes, columnBindings, names, binding -> false);
  }

  private static List<Index> translate(
      List<Index> indexes,
      List<ColumnBinding> columnBindings,
      Function<ColumnBinding, String> names,
      Predicate<ColumnBinding> required) {
    List<Index> carried = new ArrayList<>();
    for (Index index : indexes) {
      List<ColumnBinding> parts =
          index.columns().stream()
              .flatMap(
                  column ->
                      columnBindings.stream()
                          .filter(binding -> binding.column().name().equals(column))
                          .limit(1))
              .toList();
      if (parts.size() == index.columns().size()) {
        carried.add(
            new Index(
                parts.stream().map(names).toList(),
                index.unique() && parts.stream().noneMatch(part -> part.conversion().isLossy()),
                parts.stream().allMatch(required)));
      }
    }
    return carried;
  }

  /**
   * Translates the root table's indexes for its collection. A mapping that has an id pattern may
   * share the collection with documents that lack the indexed fields.
   */
  public static List<Index> ofDocuments(Mapping mapping, List<Index> indexes) {
    TableNode root = mapping.root();
    boolean keyIsId = mapping.documents().key().equals(root.table().dataset().key());
    List<ColumnBinding> key = keyIsId ? root.key() : List.of();
    return translate(
            indexes,
            Stream.concat(key.stream(), root.fields().stream().filter(IndexTranslator::isScalar))
                .toList(),
            binding ->
                !key.contains(binding)
                    ? binding.field()
                    : key.size() == 1
                        ? DocumentToRecordConverter.ID
                        : DocumentToRecordConverter.ID + "." + binding.name(),
            binding -> mapping.ids().format() == null && isInEveryDocument(binding))
        .stream()
        .filter(index -> !index.columns().equals(List.of(DocumentToRecordConverter.ID)))
        .toList();
  }

  /** An application may leave out a field that the table fills in. */
  private static boolean isInEveryDocument(ColumnBinding binding) {
    return !binding.column().nullable() && !binding.column().automatic() && !binding.derived();
  }

  /**
   * Whether a field can be indexed. An index would read a dot in a name as nesting, and few
   * documents contain their row's key.
   */
  private static boolean isScalar(ColumnBinding binding) {
    return binding.role() != ColumnBinding.Role.ROW_KEY
        && !TableBlueprint.isCompound(binding.column().type())
        && binding.path().stream().noneMatch(name -> name.contains(".") || name.startsWith("$"));
  }
}
