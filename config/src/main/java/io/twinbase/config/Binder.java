package io.twinbase.config;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.config.Config.MappingSpec;
import io.twinbase.config.Config.PlaceSpec;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.Filter;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Indexes;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.MaskKey;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.mapping.VersionField;
import io.twinbase.core.schema.Blueprint;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a mapping against the tables that its stores really have. */
public final class Binder {
  private Binder() {}

  /**
   * Binds one mapping.
   *
   * @param catalogs the SQL stores by name
   * @param maskKey is asked only if a field is hashed
   * @param edited whether the mapping has not yet run as it is now written
   * @throws Problem with the line of the first fault
   */
  public static Bound bind(
      MappingSpec spec,
      Map<String, Catalog> catalogs,
      Supplier<MaskKey> maskKey,
      Conversion.JsonText.Syntax json,
      boolean edited) {
    Sides<Place> places = Sides.from(spec::place);
    Side columnSide = catalogs.containsKey(places.first().store()) ? FIRST : SECOND;
    PlaceSpec tables = spec.places().get(columnSide);
    Catalog catalog = catalogs.get(tables.store());
    if (catalog == null) {
      throw spec.name()
          .problem(
              "Mapping " + spec.name().text() + " has no SQL side.",
              "One of its two stores must hold tables.");
    }
    Catalog second = catalogs.get(places.get(columnSide.other()).store());
    boolean showsDerived = (!spec.oneWay() || columnSide == FIRST);
    if (second != null && !spec.shape().embeds().isEmpty()) {
      throw spec.shape()
          .embeds()
          .get(0)
          .name()
          .problem(
              "A table cannot hold embedded rows.",
              "Between two SQL stores, give each table a mapping of its own.");
    }
    NodeBinder.Context context =
        new NodeBinder.Context(
            tables.store(),
            catalog,
            second == null,
            showsDerived,
            FieldNaming.of(spec, columnSide),
            second == null ? null : second.describe(places.second().dataset()).orElse(null),
            new MaskBinder(columnSide == FIRST, maskKey),
            json,
            edited);
    Table table = rootTable(context, tables.dataset(), spec.shape().rows().key());
    IdBinder identity = new IdBinder(spec, columnSide, table, second == null);
    Ids ids = identity.ids();
    Node root =
        new NodeBinder(
                context, tables.dataset().saying(""), table, identity.shape(), Rule.LATEST, false)
            .root(ids);
    identity.requireOwnFields(root);
    Mapping mapping =
        new Mapping(
                spec.name().text(),
                places,
                spec.oneWay(),
                columnSide,
                root,
                filter(spec, catalog, root, columnSide, second != null),
                ids)
            .with(spec.deletes())
            .hiding(PersonalData.of(spec.shape()));
    Table opposite =
        second == null
            ? null
            : second.describe(places.second().dataset()).orElseGet(() -> table.showing(List.of()));
    Mapping versioned = mapping.versionedBy(VersionBinder.opposite(spec, mapping, table, opposite));
    return second == null ? new Bound(versioned, null) : mirror(versioned, spec, catalog, second);
  }

  /** What tells the documents of a mapping whose table has yet to be made. */
  public static Ids kindOf(MappingSpec spec, Side columnSide) {
    return new Ids(
        null,
        null,
        false,
        new IdBinder(
                spec, columnSide, new Table("", List.of(), List.of(), List.of(), List.of()), true)
            .constants());
  }

  private static Table rootTable(NodeBinder.Context context, Word name, List<Word> key) {
    Table found = context.table(name);
    Table table = context.keyed(name, found, Names.columns(found, key));
    if (!key.isEmpty() && !table.isKey(Names.columns(found, key))) {
      throw key.get(0)
          .problem(
              "Table "
                  + table.name()
                  + " has another primary key, and 'key' is for a table without one.",
              "Remove 'key'. To have a column's value as each document's id, write 'id: {column: "
                  + key.get(0).text()
                  + "}'.");
    }
    return table;
  }

  private static @Nullable Filter filter(
      MappingSpec spec, Catalog catalog, Node root, Side columnSide, boolean toTables) {
    Config.FilterSpec filter = spec.filter();
    if (filter == null) {
      return null;
    }
    Word condition = filter.condition();
    Word unmatched = filter.unmatched();
    if (spec.oneWay() && columnSide == SECOND) {
      throw condition.problem(
          "'where' picks rows, and this mapping only writes them.", "Remove it.");
    } else if (toTables && unmatched != null && unmatched.text().equals("delete")) {
      throw unmatched.problem(
          "No filter deletes a row, and both sides hold rows.", "Remove 'unmatched'.");
    }
    boolean keeps = toTables || (unmatched != null && unmatched.text().equals("keep"));
    Word initial = filter.initial();
    if (initial != null && !keeps) {
      throw initial.problem(
          "'initial_where' copies rows that are outside 'where', and their documents would then be"
              + " removed.",
          "Add 'unmatched: keep'.");
    }
    return new Filter(
        Selections.condition(root.table(), condition, catalog),
        keeps,
        initial == null
            ? null
            : initial.text().equals("all")
                ? "1 = 1"
                : Selections.condition(root.table(), initial, catalog));
  }

  private static Bound mirror(Mapping mapping, MappingSpec spec, Catalog source, Catalog catalog) {
    Node root = mapping.root();
    Word name = spec.places().second().dataset();
    List<Binding> bindings = Stream.concat(root.key().stream(), root.fields().stream()).toList();
    Optional<Table> found = catalog.describe(name.text());
    Function<Binding, String> spelled =
        binding ->
            found
                .flatMap(table -> table.findAlike(binding.field()))
                .map(Column::name)
                .orElse(binding.field());
    List<String> key = root.key().stream().map(spelled).toList();
    if (found.isEmpty()) {
      return new Bound(
          mapping,
          new Bound.Mirror(
              blueprint(name.text(), bindings, key, source.indexes(root.table().name())), false));
    }
    Table table =
        found.get().key().isEmpty() && !spec.shape().rows().key().isEmpty()
            ? found.get().keyedBy(key)
            : found.get();
    for (Binding binding : bindings) {
      Column column =
          table
              .find(spelled.apply(binding))
              // Of two fields that differ only in case, the one that is spelled so has the column.
              .filter(
                  alike ->
                      alike.name().equals(binding.field())
                          || bindings.stream().map(spelled).filter(alike.name()::equals).count()
                              == 1)
              .orElseThrow(
                  () ->
                      name.problem(
                          "Table "
                              + mapping.places().second()
                              + " has no column '"
                              + binding.field()
                              + "'.",
                          Word.suggestion(binding.field(), table.columnNames())
                              + " Add it with ALTER TABLE, rename it under 'fields', or list it"
                              + " under 'exclude'."));
      binding.mask().ifPresent(mask -> MaskBinder.requireRoom(column, mask, name));
      if (column.generated()) {
        throw name.problem(
            "Column '"
                + column.name()
                + "' of "
                + mapping.places().second()
                + " is generated, so it cannot be written.",
            "List '" + binding.name() + "' under 'exclude'.");
      }
    }
    if (!table.isKey(key)) {
      throw name.problem(
          "The primary key of "
              + mapping.places().second()
              + " is not ("
              + String.join(", ", key)
              + ").",
          "Both tables must be keyed by the same columns; rename them under 'fields' if need be.");
    }
    Table keyedAlike =
        new Table(table.name(), table.columns(), key, table.unique(), table.foreignKeys());
    List<String> read =
        Stream.concat(
                bindings.stream().map(spelled),
                Stream.ofNullable(mapping.version()).map(VersionField::name))
            .toList();
    return new Bound(
        mapping.mirroredIn(table), new Bound.Mirror(new Blueprint(keyedAlike.mapped(read)), true));
  }

  private static Blueprint blueprint(
      String name, List<Binding> bindings, List<String> key, List<Index> indexes) {
    List<Column> columns =
        bindings.stream()
            .map(
                binding ->
                    binding
                        .column()
                        .mirrored(
                            binding.field(),
                            binding.conversion().shownType(binding.column().type())))
            .toList();
    return Blueprint.of(
        new Table(name, columns, key, List.of(), List.of()),
        Indexes.carried(indexes, bindings, Binding::field));
  }
}
