package io.twinbase.config;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.TextTemplate;
import io.twinbase.core.mapping.ValueConversion;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Checks a field's {@code type}, {@code format}, {@code values} and {@code if_null} against its
 * column.
 */
final class ConversionBinder {
  private static final ValueConversion STRING =
      new ValueConversion.Cast(new ColumnType.Characters(ColumnType.UNLIMITED));

  private ConversionBinder() {}

  static Map<String, ValueConversion> types(ValueConversion.JsonText.Syntax json) {
    return new TreeMap<>(
        Map.of(
            "string", STRING,
            "int", new ValueConversion.Cast(ColumnType.Whole.signed(32)),
            "long", new ValueConversion.Cast(ColumnType.Whole.signed(64)),
            "double", new ValueConversion.Cast(new ColumnType.Floating(false)),
            "decimal", new ValueConversion.Cast(new ColumnType.Exact(ColumnType.UNLIMITED, 0)),
            "boolean", new ValueConversion.Cast(new ColumnType.Truth()),
            "datetime", new ValueConversion.Cast(new ColumnType.Timestamp(9)),
            "json", new ValueConversion.JsonText(json),
            "epoch_millis", new ValueConversion.Epoch(ChronoUnit.MILLIS),
            "epoch_seconds", new ValueConversion.Epoch(ChronoUnit.SECONDS)));
  }

  /**
   * Builds a field's conversion. {@code counts} says that the field is used in calculations, so
   * that its substitute for NULL is a real number and is never written back as NULL.
   */
  static ValueConversion of(
      FieldSpec spec, Column column, boolean counts, ValueConversion.JsonText.Syntax json) {
    LocatedConfigText type = spec.type();
    ValueConversion cast =
        type == null ? ValueConversion.none() : type.oneOf("a type", types(json));
    ValueConversion conversion =
        !spec.values().isEmpty()
            ? listed(spec, column, cast)
            : spec.format() != null ? formatted(spec, cast) : cast;
    ConfigLiteral otherwise = spec.otherwise();
    if (otherwise != null && spec.values().isEmpty()) {
      throw otherwise
          .word()
          .problem(
              "'default' stands for what is not under 'values', and there are none.",
              "For a stand-in for NULL, write 'if_null'.");
    }
    if (type != null && spec.values().isEmpty()) {
      requireCastable(type, column, cast);
    }
    ConfigLiteral ifNull = spec.ifNull();
    if (ifNull == null || ifNull.value() == NULL) {
      return conversion;
    }
    ColumnType shown = conversion.shownType(column.type());
    Value standIn =
        type == null
            ? shown.fitOrKeep(ifNull.value())
            : ifNull.as(cast.shownType(column.type()), "The field");
    boolean listed =
        conversion instanceof ValueConversion.Listed table && table.values().containsValue(standIn);
    return new ValueConversion.OrElse(conversion, standIn, column.nullable() && !counts && !listed);
  }

  private static void requireCastable(LocatedConfigText type, Column column, ValueConversion cast) {
    ColumnType from = column.type();
    if (cast instanceof ValueConversion.JsonText && !(from instanceof ColumnType.Characters)) {
      throw type.problem(
          "'type: json' reads JSON from text, and column " + column.name() + " is not text.",
          "Remove 'type'. A JSON column needs none.");
    }
    boolean temporal = from instanceof ColumnType.Timestamp || from instanceof ColumnType.Date;
    boolean numeric =
        from instanceof ColumnType.Whole
            || from instanceof ColumnType.Exact
            || from instanceof ColumnType.Floating
            || from instanceof ColumnType.Truth;
    boolean toTime =
        cast instanceof ValueConversion.Epoch
            || cast.shownType(from) instanceof ColumnType.Timestamp;
    boolean textual = from instanceof ColumnType.Characters || from instanceof ColumnType.Untyped;
    boolean toText = cast.shownType(from) instanceof ColumnType.Characters;
    if (!(textual
        || (toText
            ? temporal || numeric || from instanceof ColumnType.Binary
            : toTime ? temporal : numeric))) {
      throw type.problem(
          "Column " + column.name() + " cannot be cast to " + type.text() + ".",
          temporal ? "For a time as a number, write 'epoch_millis'." : "Remove 'type'.");
    }
  }

  private static ValueConversion formatted(FieldSpec spec, ValueConversion cast) {
    LocatedConfigText format = requireNonNull(spec.format());
    if (!cast.equals(ValueConversion.none()) && !cast.equals(STRING)) {
      throw format.problem(
          "'format' gives text, and 'type' asks for something else.", "Remove one of the two.");
    }
    return new ValueConversion.Formatted(template(format, 1));
  }

  static TextTemplate template(LocatedConfigText format, int holes) {
    TextTemplate template = new TextTemplate(format.text());
    if (template.placeholderCount() != holes) {
      throw format.problem(
          "'"
              + format.text()
              + "' must have {} "
              + (holes == 1 ? "once" : holes + " times, once for each column of the key")
              + ".",
          "Write it in quotes, as in \"usr_{}\".");
    }
    return template;
  }

  private static ValueConversion listed(FieldSpec spec, Column column, ValueConversion cast) {
    Function<ConfigLiteral, Value> shown =
        literal -> {
          Value value =
              spec.type() == null
                  ? literal.value()
                  : literal.as(cast.shownType(column.type()), "The field");
          return spec.format() == null || value == NULL
              ? value
              : formatted(spec, cast).toField(value);
        };
    Map<Value, Value> values = new LinkedHashMap<>();
    for (Map.Entry<ConfigLiteral, ConfigLiteral> pair : spec.values()) {
      LocatedConfigText at = pair.getKey().word();
      if (pair.getKey().value() == NULL || pair.getValue().value() == NULL) {
        throw at.problem(
            "'values' cannot list null.",
            "Give NULL a stand-in with 'if_null', or put the word in quotes.");
      } else if (values.put(pair.getKey().in(column), shown.apply(pair.getValue())) != null) {
        throw at.problem(
            "To column "
                + column.name()
                + ", '"
                + at.text()
                + "' is a value that is listed already.",
            "Remove one of them.");
      }
    }
    return new ValueConversion.Listed(
        values, Optional.ofNullable(spec.otherwise()).map(shown).orElse(null));
  }
}
