package io.twinbase.config;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.Template;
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
final class Conversions {
  private static final Conversion STRING =
      new Conversion.Cast(new ColumnType.Characters(ColumnType.UNLIMITED));

  private Conversions() {}

  static Map<String, Conversion> types(Conversion.JsonText.Syntax json) {
    return new TreeMap<>(
        Map.of(
            "string", STRING,
            "int", new Conversion.Cast(ColumnType.Whole.signed(32)),
            "long", new Conversion.Cast(ColumnType.Whole.signed(64)),
            "double", new Conversion.Cast(new ColumnType.Floating(false)),
            "decimal", new Conversion.Cast(new ColumnType.Exact(ColumnType.UNLIMITED, 0)),
            "boolean", new Conversion.Cast(new ColumnType.Truth()),
            "datetime", new Conversion.Cast(new ColumnType.Timestamp(9)),
            "json", new Conversion.JsonText(json),
            "epoch_millis", new Conversion.Epoch(ChronoUnit.MILLIS),
            "epoch_seconds", new Conversion.Epoch(ChronoUnit.SECONDS)));
  }

  /**
   * {@code counts} says that the field is a number to calculate with, so that its stand-in for NULL
   * is one too.
   */
  static Conversion of(
      FieldSpec spec, Column column, boolean counts, Conversion.JsonText.Syntax json) {
    Word type = spec.type();
    Conversion cast = type == null ? Conversion.none() : type.oneOf("a type", types(json));
    Conversion conversion =
        !spec.values().isEmpty()
            ? listed(spec, column, cast)
            : spec.format() != null ? formatted(spec, cast) : cast;
    Literal otherwise = spec.otherwise();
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
    Literal ifNull = spec.ifNull();
    if (ifNull == null || ifNull.value() == NULL) {
      return conversion;
    }
    ColumnType shown = conversion.shownType(column.type());
    Value standIn =
        type == null
            ? shown.adopt(ifNull.value())
            : ifNull.as(cast.shownType(column.type()), "The field");
    boolean listed =
        conversion instanceof Conversion.Listed table && table.values().containsValue(standIn);
    return new Conversion.OrElse(conversion, standIn, column.nullable() && !counts && !listed);
  }

  private static void requireCastable(Word type, Column column, Conversion cast) {
    ColumnType from = column.type();
    if (cast instanceof Conversion.JsonText && !(from instanceof ColumnType.Characters)) {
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
        cast instanceof Conversion.Epoch || cast.shownType(from) instanceof ColumnType.Timestamp;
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

  private static Conversion formatted(FieldSpec spec, Conversion cast) {
    Word format = requireNonNull(spec.format());
    if (!cast.equals(Conversion.none()) && !cast.equals(STRING)) {
      throw format.problem(
          "'format' gives text, and 'type' asks for something else.", "Remove one of the two.");
    }
    return new Conversion.Formatted(template(format, 1));
  }

  static Template template(Word format, int holes) {
    Template template = new Template(format.text());
    if (template.holes() != holes) {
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

  private static Conversion listed(FieldSpec spec, Column column, Conversion cast) {
    Function<Literal, Value> shown =
        literal -> {
          Value value =
              spec.type() == null
                  ? literal.value()
                  : literal.as(cast.shownType(column.type()), "The field");
          return spec.format() == null || value == NULL
              ? value
              : formatted(spec, cast).forth(value);
        };
    Map<Value, Value> values = new LinkedHashMap<>();
    for (Map.Entry<Literal, Literal> pair : spec.values()) {
      Word at = pair.getKey().word();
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
    return new Conversion.Listed(
        values, Optional.ofNullable(spec.otherwise()).map(shown).orElse(null));
  }
}
