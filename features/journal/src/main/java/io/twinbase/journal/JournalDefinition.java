package io.twinbase.journal;

import io.twinbase.config.CatalogNameResolver;
import io.twinbase.config.LocatedConfigText;
import io.twinbase.config.TableSpec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Mask;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.RedactedFields;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.records.identity.RowKeyDocumentIdTranslator;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines one journal: its source, its table and its columns. The source is one table or collection
 * of a mapping's first side.
 */
public record JournalDefinition(
    String mapping,
    Place source,
    Place table,
    JournalProjection projection,
    RedactedFields hidden) {
  static final String SEQ = "_seq";
  static final String OP = "_op";
  static final String AT = "_at";
  static final String SOURCE = "_source";
  static final String POSITION = "_position";
  static final String DETAIL = "_detail";
  static final String ORIGIN = "_origin";
  static final String TRANSACTION = "_transaction";
  static final ColumnType TEXT = new ColumnType.Characters(ColumnType.UNLIMITED);

  private static final List<Column> FIRST =
      List.of(
          new Column(SEQ, ColumnType.Whole.signed(64)),
          new Column(OP, new ColumnType.Characters(8)),
          new Column(AT, new ColumnType.Timestamp(6)));
  private static final List<Column> LAST =
      Stream.of(SOURCE, POSITION, DETAIL, ORIGIN, TRANSACTION)
          .map(name -> new Column(name, TEXT))
          .toList();

  /** Whether every journal has a column of this name. */
  static boolean isOwn(String column) {
    return Stream.concat(FIRST.stream(), LAST.stream()).anyMatch(own -> own.name().equals(column));
  }

  /**
   * Checks a journal against its mapping and its stores, and returns its definition.
   *
   * @param mirrored whether both of the mapping's sides hold tables
   * @param catalog the catalog of the journal's store, or null if that store holds documents
   */
  public static JournalDefinition bind(
      TableSpec.JournalSpec spec,
      RowKeyDocumentIdTranslator keyResolver,
      boolean mirrored,
      Store source,
      @Nullable TableCatalog catalog) {
    Mapping mapping = keyResolver.mapping();
    LocatedConfigText word = spec.place().dataset();
    TableNode node = mapping.root();
    RedactedFields hidden = mapping.hidden();
    for (String embed : spec.path()) {
      hidden = hidden.under(embed);
      node =
          node.embed(embed)
              .orElseThrow(
                  () ->
                      word.problem(
                          "This embed is not part of the mapping's records, so it cannot have a"
                              + " journal.",
                          "Remove its 'journal'."));
    }
    if (catalog == null) {
      throw word.problem(
          "A journal is a table, and store " + spec.place().store() + " holds documents.",
          "Put the journal in a SQL store.");
    } else if (!(source instanceof AfterImageCapableStore)) {
      throw word.problem(
          "Store "
              + mapping.store(Side.FIRST)
              + " has no change feed that reports the values of each change, so it cannot be the"
              + " source of a journal.",
          "A journal records the changes of its mapping's first side. Make the other store the"
              + " first side, or remove 'journal'.");
    } else if (source instanceof TableStore
        && (mapping.filter() != null || node.selection().where() != null)) {
      throw word.problem(
          "A journal cannot be combined with 'where'. The condition cannot be evaluated for a past"
              + " change, so the journal would include the rows that it filters out.",
          "Filter the rows with 'match' or 'soft_delete' instead, or remove either 'where' or"
              + " 'journal'.");
    }
    JournalProjection projection =
        source instanceof DocumentStore documents
            ? new DocumentJournalProjection(
                mapping, node, keyResolver.reader(), documents.valueCodec())
            : new TableJournalProjection(node, mirrored, (AfterImageCapableStore) source, word);
    JournalDefinition form =
        new JournalDefinition(
            mapping.name(),
            new Place(mapping.store(Side.FIRST), projection.dataset().name()),
            new Place(spec.place().store(), CatalogNameResolver.table(catalog, word.text())),
            projection,
            hidden);
    Set<String> names = new HashSet<>();
    form.blueprint().table().columnNames().stream()
        .filter(name -> !names.add(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw word.problem(
                  "The journal would have two columns named '" + name + "'.",
                  "Rename or exclude that column or field in the mapping.");
            });
    if (catalog
        .describe(form.table.dataset())
        .filter(found -> !found.key().equals(List.of(SEQ)))
        .isPresent()) {
      throw word.problem(
          "Table "
              + form.table
              + " cannot be used as a journal, because its primary key is not "
              + SEQ
              + ".",
          "Name a table that does not exist yet, and Twinbase will create it.");
    }
    return form;
  }

  /**
   * Returns a function that applies the current masks and exclusions to a row that may have been
   * spooled before they were configured.
   */
  UnaryOperator<Row> concealer() {
    if (hidden.isEmpty()) {
      return UnaryOperator.identity();
    }
    Set<String> present = Set.copyOf(blueprint().table().columnNames());
    Set<String> masked = projection.maskedColumns();
    return row -> {
      Map<String, Value> values = new LinkedHashMap<>(row.values());
      values.keySet().removeIf(name -> !present.contains(name) && hidden.hides(name));
      values.replaceAll((name, value) -> masked.contains(name) ? Mask.hideIfClear(value) : value);
      return new Row(values);
    };
  }

  /**
   * Returns the journal's name in the ledger. A change of source, key or table makes it a different
   * journal.
   */
  String name() {
    return String.join("\n", mapping, source.toString(), projection.identity(), table.toString());
  }

  public TableBlueprint blueprint() {
    List<Column> columns =
        Stream.of(FIRST, projection.columns(), LAST).flatMap(List::stream).toList();
    return TableBlueprint.of(
        new Table(table.dataset(), columns, List.of(SEQ), List.of(), List.of()),
        List.of(new Index(projection.keyColumns(), false)));
  }

  /** The columns that the journal's table has yet to be given. */
  public List<Column> columnsMissingFrom(Table existing) {
    return blueprint().table().columns().stream()
        .filter(column -> existing.find(column.name()).isEmpty())
        .toList();
  }
}
