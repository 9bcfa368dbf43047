package io.twinbase.core.mapping;

import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.TableBlueprint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A table's indexes, as the other side of a mapping can have them. */
public final class IndexTranslator {
  private IndexTranslator() {}

  /**
   * Those whose columns are all mapped, by the names of their fields. Where values can look the
   * same, none is unique.
   */
  public static List<Index> carried(
      List<Index> indexes,
      List<ColumnBinding> columnBindings,
      Function<ColumnBinding, String> names) {
    return carried(indexes, columnBindings, names, binding -> false);
  }

  private static List<Index> carried(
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
   * The root table's indexes for its collection. With a pattern for its ids, a mapping may share
   * the collection with documents that lack its fields.
   */
  public static List<Index> ofDocuments(Mapping mapping, List<Index> indexes) {
    TableNode root = mapping.root();
    boolean keyIsId = mapping.documents().key().equals(root.table().dataset().key());
    List<ColumnBinding> key = keyIsId ? root.key() : List.of();
    return carried(
            indexes,
            Stream.concat(key.stream(), root.fields().stream().filter(IndexTranslator::isScalar))
                .toList(),
            binding ->
                !key.contains(binding)
                    ? binding.field()
                    : key.size() == 1
                        ? DocumentReader.ID
                        : DocumentReader.ID + "." + binding.name(),
            binding -> mapping.ids().format() == null && isInEveryDocument(binding))
        .stream()
        .filter(index -> !index.columns().equals(List.of(DocumentReader.ID)))
        .toList();
  }

  /** An application may leave out a field that the table fills in. */
  private static boolean isInEveryDocument(ColumnBinding binding) {
    return !binding.column().nullable() && !binding.column().automatic() && !binding.derived();
  }

  /** A dot in a name would be taken for nesting, and the key of a row is in few documents. */
  private static boolean isScalar(ColumnBinding binding) {
    return binding.role() != ColumnBinding.Role.ROW_KEY
        && !TableBlueprint.isCompound(binding.column().type())
        && binding.path().stream().noneMatch(name -> name.contains(".") || name.startsWith("$"));
  }
}
