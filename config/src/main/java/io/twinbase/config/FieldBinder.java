package io.twinbase.config;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Binds one table's columns to the fields that a shape gives them. */
final class FieldBinder {
  private final Table table;
  private final Shape shape;
  private final NodeBinder.Context context;
  private final Rule usual;
  private final Map<String, List<FieldSpec>> named = new HashMap<>();
  private final Set<String> excluded = new HashSet<>();

  /** What a column is to its node, beside a value. */
  enum Use {
    VALUE,
    /** It tells elements apart, and is in their key. */
    IDENTITY,
    /** It is in the document's id. */
    ID,
    /** It is set once, with the row. */
    FIXED,
    /** Like {@link #FIXED}, and has a field only if one names it. */
    FIXED_UNSHOWN,
    /** Twinbase sets it. */
    SHOWN,
    /** Like {@link #SHOWN}, and has a field only if one names it. */
    UNSHOWN
  }

  FieldBinder(Table table, Shape shape, NodeBinder.Context context, Rule usual) {
    this.table = table;
    this.shape = shape;
    this.context = context;
    this.usual = usual;
    shape
        .fields()
        .forEach(
            spec ->
                named
                    .computeIfAbsent(
                        Names.column(table, spec.column()).name(), unused -> new ArrayList<>())
                    .add(spec));
    // The field that a record's content has under the column's own name is the one that matters
    // most.
    named
        .values()
        .forEach(
            specs ->
                specs.sort(
                    Comparator.comparing((FieldSpec spec) -> rule(spec.field().text()) != Rule.SUM)
                        .thenComparing(FieldSpec::role)
                        .thenComparing(spec -> spec.otherwise() != null)));
    for (Word word : shape.excluded()) {
      String column = Names.columnOrAsGiven(table, word);
      if (named.containsKey(column)) {
        throw word.problem(
            "Column " + column + " is under both 'fields' and 'exclude'.", "Remove it from one.");
      }
      excluded.add(column);
    }
  }

  List<Binding> key(List<String> columns, boolean ofRoot) {
    for (Word word : shape.excluded()) {
      if (columns.contains(Names.columnOrAsGiven(table, word))) {
        throw word.problem(
            "Column " + word.text() + " is part of the key, so it cannot be left out.",
            "Remove it from 'exclude'.");
      }
    }
    List<Binding> key = new ArrayList<>();
    for (String name : columns) {
      FieldSpec spec = named.getOrDefault(name, List.of()).stream().findFirst().orElse(null);
      if (spec != null && spec.mask() != null) {
        throw MaskBinder.notAValue(spec.mask(), name);
      }
      Binding binding = binding(table.column(name), spec, true);
      if (spec != null
          && !binding.conversion().equals(Conversion.none())
          && ofRoot
          && !context.toDocuments()) {
        throw spec.field()
            .problem(
                "Between two SQL stores a key cannot be converted.",
                "Give the field only its column.");
      } else if (spec != null && !ofRoot && !isOneToOne(binding)) {
        throw spec.field()
            .problem(
                "'"
                    + spec.field().text()
                    + "' tells elements apart, so no two of its values may look the same.",
                "Remove its 'default', 'if_null' or 'type'.");
      }
      key.add(binding);
    }
    return key;
  }

  private static boolean isOneToOne(Binding binding) {
    Conversion conversion = binding.conversion();
    ColumnType shown = conversion.shownType(binding.column().type());
    if (conversion instanceof Conversion.Listed listed) {
      return listed.otherwise() == null
          && Set.copyOf(listed.values().values()).size() == listed.values().size();
    }
    return !conversion.isLossy()
        || (conversion instanceof Conversion.Cast
            && (shown instanceof ColumnType.Characters
                || (shown instanceof ColumnType.Whole
                    && binding.column().type() instanceof ColumnType.Whole)));
  }

  List<Binding> fields(Function<String, Use> uses) {
    List<Binding> fields = new ArrayList<>();
    for (Column column : table.columns()) {
      Use use = uses.apply(column.name());
      List<FieldSpec> specs = named.getOrDefault(column.name(), List.of());
      if (specs.isEmpty()
          && shape.others()
          && !excluded.contains(column.name())
          && List.of(Use.VALUE, Use.FIXED, Use.SHOWN).contains(use)) {
        add(fields, binding(column, null, true), use, false);
      }
      for (int i = 0; i < specs.size(); i++) {
        FieldSpec spec = specs.get(i);
        boolean isKey =
            (use == Use.IDENTITY && i == 0)
                || (use == Use.ID
                    && (context.toDocuments()
                        ? spec.field().text().equals(DocumentReader.ID)
                        : i == 0));
        // An answer must not alter a sum.
        boolean besideSum = i > 0 && rule(specs.get(0).field().text()) == Rule.SUM;
        if (!isKey) {
          add(
              fields,
              binding(column, spec, i == 0),
              besideSum ? Use.SHOWN : use,
              spec.role() == Binding.Role.DERIVED || i > 0);
        }
      }
    }
    return List.copyOf(fields);
  }

  private void add(List<Binding> fields, Binding binding, Use use, boolean asked) {
    boolean fixed = use == Use.FIXED || use == Use.FIXED_UNSHOWN;
    if (!binding.derived() && !binding.column().generated() && (fixed || use == Use.VALUE)) {
      fields.add(fixed ? binding.with(Binding.Role.INSERT_ONLY) : binding);
    } else if (context.showsDerived()
        && (context.toDocuments() || asked || context.catalog().computesForOthers())) {
      fields.add(binding.with(Binding.Role.DERIVED));
    }
  }

  /** The field of a column that {@code fields} does not name. */
  String derivedField(Column column) {
    return context.naming().fieldOf(column);
  }

  private Binding binding(Column column, @Nullable FieldSpec spec, boolean first) {
    // Only a dot that the user wrote nests; one in a column's name is just a character.
    List<String> path =
        spec == null
            ? List.of(derivedField(column))
            : context.toDocuments() ? Names.path(spec.field()) : List.of(spec.field().text());
    String field = String.join(".", path);
    Rule rule = rule(field);
    Binding plain =
        new Binding(
            first ? column.recordName() : column.recordName() + "@" + field,
            column,
            path,
            spec == null ? Binding.Role.WRITABLE : spec.role(),
            rule,
            spec == null
                ? Conversion.none()
                : Conversions.of(
                    spec, column, rule == Rule.SUM || rule.comparesValues(), context.json()),
            context.toDocuments() ? referenced(column, spec) : null);
    return spec == null || spec.mask() == null ? plain : context.masks().masked(plain, spec.mask());
  }

  private @Nullable String referenced(Column column, @Nullable FieldSpec spec) {
    if (spec != null && spec.references() != null) {
      return context.table(spec.references()).name();
    }
    return table.foreignKeys().stream()
        .filter(key -> key.columns().equals(List.of(column.name())))
        .filter(
            key ->
                context
                    .catalog()
                    .describe(key.parent())
                    .filter(parent -> parent.isKey(key.parentColumns()))
                    .isPresent())
        .map(ForeignKey::parent)
        .findFirst()
        .orElse(null);
  }

  private Rule rule(String field) {
    return shape.merging().fields().stream()
        .filter(rule -> rule.getKey().text().equals(field))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(usual);
  }
}
