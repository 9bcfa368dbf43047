package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ColumnTypeInferrer;
import io.twinbase.core.schema.ValueCasts;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a field shows its column's value. Several values may look the same, so reading back need not
 * give the value that was shown. The ledger stores {@code toString}, to tell when one has changed.
 */
public sealed interface ValueConversion {
  static ValueConversion none() {
    return new None();
  }

  /** Never given NULL. Throws {@link ValueMismatchException} for a value that cannot be shown. */
  Value toField(Value stored);

  /**
   * Never given NULL. Throws {@link ValueMismatchException} if the value stands for none of the
   * type's.
   */
  Value toColumn(ColumnType type, Value held);

  /** The type of what is shown. */
  ColumnType shownType(ColumnType type);

  /** What a record has for the value of a column on the column side. */
  default Value fromColumn(Value stored) {
    return stored;
  }

  /** Whether two values may look the same. */
  default boolean isLossy() {
    return true;
  }

  default Value show(Value stored) {
    return stored instanceof Value.Verbatim verbatim
        ? verbatim.held()
        : stored == NULL ? stored : toField(stored);
  }

  /**
   * A value that stands for none of the column's is kept as it is, and refused when it is
   * delivered.
   */
  default Value read(ColumnType type, Value held) {
    try {
      return held == NULL ? held : toColumn(type, held);
    } catch (ValueMismatchException e) {
      return new Value.Verbatim(held);
    }
  }

  /** Whether a field would look the same with either value. */
  default boolean losesPrecision(Value a, Value b) {
    try {
      return isLossy()
          && !(a instanceof Value.Invalid || b instanceof Value.Invalid)
          && show(a).equals(show(b));
    } catch (ValueMismatchException e) {
      return false;
    }
  }

  /** The column's own value. */
  record None() implements ValueConversion {
    @Override
    public Value toField(Value stored) {
      return stored;
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return type.adopt(held);
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return type;
    }

    @Override
    public boolean isLossy() {
      return false;
    }
  }

  /**
   * A mask, in a one-way mapping. It is applied as the source is read, so a record's content never
   * has the clear value. Nor does it have a clear value that is found in the target.
   *
   * @param masksColumn whether the column is the source, and not the field
   */
  record Masked(Mask mask, boolean masksColumn) implements ValueConversion {
    @Override
    public Value fromColumn(Value stored) {
      return masksColumn ? mask.apply(stored) : Mask.hideIfClear(stored);
    }

    @Override
    public Value toField(Value stored) {
      return stored;
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return masksColumn ? Mask.hideIfClear(held) : mask.apply(held);
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return masksColumn ? type : new ColumnType.Characters(ColumnType.UNLIMITED);
    }

    @Override
    public boolean isLossy() {
      return !(mask instanceof Mask.Hash);
    }

    @Override
    public boolean losesPrecision(Value a, Value b) {
      return false;
    }
  }

  /** Text by a pattern. */
  record Formatted(TextTemplate template) implements ValueConversion {
    @Override
    public Value toField(Value stored) {
      return template.fill(List.of(stored));
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return template
          .parse(held, List.of(type))
          .orElseThrow(
              () ->
                  new ValueMismatchException(
                      Values.brief(held) + " is not a value of the column in the form " + template))
          .get(0);
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return new ColumnType.Characters(ColumnType.UNLIMITED);
    }

    @Override
    public boolean isLossy() {
      return false;
    }
  }

  /** A value of another type. */
  record Cast(ColumnType shown) implements ValueConversion {
    @Override
    public Value toField(Value stored) {
      return ValueCasts.to(shown, stored);
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return ValueCasts.to(
          type, shown instanceof ColumnType.Characters ? held : ValueCasts.to(shown, held));
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return shown;
    }
  }

  /** The JSON value that a column of text spells. Spacing and the order of names are not shown. */
  record JsonText(Syntax syntax) implements ValueConversion {
    private static final ColumnType TREE = new ColumnType.JsonTree();

    /**
     * Reads and writes JSON, for which this module has no library.
     *
     * @param parser throws {@link ValueMismatchException} for text that is not JSON
     */
    public record Syntax(Function<String, Value> parser, Function<Value, String> printer) {}

    @Override
    public Value toField(Value stored) {
      return TREE.fit(syntax.parser().apply(Values.text(stored)));
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return type.fit(new Value.Text(syntax.printer().apply(TREE.fit(held))));
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return TREE;
    }

    @Override
    public String toString() {
      return "JsonText";
    }
  }

  /** A time as a count of units since 1970. */
  record Epoch(ChronoUnit unit) implements ValueConversion {
    private static final ColumnType COUNT = ColumnType.Whole.signed(64);
    private static final ColumnType TIME = new ColumnType.Timestamp(9);

    @Override
    public Value toField(Value stored) {
      if (!(TIME.fit(stored) instanceof Value.Time time)) {
        throw new ValueMismatchException(Values.brief(stored) + " is on no calendar");
      }
      return new Value.Int(unit.between(Instant.EPOCH, time.value().truncatedTo(unit)), true);
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      try {
        return ValueCasts.to(
            type, new Value.Time(Instant.EPOCH.plus(((Value.Int) COUNT.fit(held)).value(), unit)));
      } catch (DateTimeException | ArithmeticException e) {
        throw new ValueMismatchException(Values.brief(held) + " is on no calendar");
      }
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      return COUNT;
    }
  }

  /**
   * A table of values. Where several show the same, the first is the one that is written.
   *
   * @param otherwise what stands for every unlisted value, both ways
   */
  record Listed(Map<Value, Value> values, @Nullable Value otherwise) implements ValueConversion {
    @Override
    public Value toField(Value stored) {
      Value shown = values.getOrDefault(stored, otherwise);
      if (shown == null) {
        throw new ValueMismatchException(
            Values.brief(stored) + " is not under 'values', and there is no 'default'");
      }
      return shown;
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return find(held)
          .or(() -> Optional.ofNullable(otherwise).flatMap(this::find))
          .orElseThrow(
              () -> new ValueMismatchException(Values.brief(held) + " is not under 'values'"));
    }

    private Optional<Value> find(Value held) {
      return values.entrySet().stream()
          .filter(pair -> Values.same(pair.getValue(), held))
          .map(Map.Entry::getKey)
          .findFirst();
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      ColumnTypeInferrer survey = new ColumnTypeInferrer();
      Stream.concat(values.values().stream(), Stream.ofNullable(otherwise)).forEach(survey::add);
      return survey.type();
    }
  }

  /**
   * Another conversion, with a stand-in for NULL.
   *
   * @param meansNull whether writing the stand-in gives NULL, rather than a value of its own
   */
  record OrElse(ValueConversion inner, Value standIn, boolean meansNull)
      implements ValueConversion {
    @Override
    public Value show(Value stored) {
      return stored == NULL ? standIn : inner.show(stored);
    }

    @Override
    public Value toField(Value stored) {
      return inner.toField(stored);
    }

    @Override
    public Value toColumn(ColumnType type, Value held) {
      return meansNull && Values.same(standIn, held) ? NULL : inner.toColumn(type, held);
    }

    @Override
    public ColumnType shownType(ColumnType type) {
      ColumnType shown = inner.shownType(type);
      return shown.holds(standIn) ? shown : new ColumnType.JsonTree();
    }
  }
}
