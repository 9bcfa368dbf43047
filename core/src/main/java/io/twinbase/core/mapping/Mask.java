package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces a personal value with text from which it cannot be recovered. Each kind of mask gives
 * text of a recognisable form, so that masked values can be distinguished from clear values that
 * remain in a target.
 */
public sealed interface Mask {
  /** Stands for a value that must not be shown or stored. */
  Value HIDDEN = new Value.Text("(hidden)");

  /** Returns the masked text for a value, which is never NULL. */
  String of(Value clear);

  /** Returns the minimum length of a column that is to hold masked values. */
  int length();

  default Value apply(Value clear) {
    return clear == NULL ? NULL : new Value.Text(of(clear));
  }

  /** Whether a value is NULL, {@link #HIDDEN}, or has the form of some mask's result. */
  static boolean isMasked(Value value) {
    return value == NULL
        || value.equals(HIDDEN)
        || (value instanceof Value.Text text
            && (text.value().equals(Redact.TEXT)
                || Hash.FORM.matcher(text.value()).matches()
                || Email.FORM.matcher(text.value()).matches()));
  }

  /** The value if it is masked already, and otherwise {@link #HIDDEN}. */
  static Value hideIfClear(Value value) {
    return isMasked(value) ? value : HIDDEN;
  }

  /** A keyed hash, which is the same for equal values, whichever store they come from. */
  record Hash(MaskKey key) implements Mask {
    private static final String PREFIX = "hash:";
    private static final int DIGITS = 32;
    private static final Pattern FORM = Pattern.compile(PREFIX + "[0-9a-f]{" + DIGITS + "}");

    @Override
    public String of(Value clear) {
      return PREFIX + key.digest(Values.text(canonical(clear)));
    }

    @Override
    public int length() {
      return PREFIX.length() + DIGITS;
    }

    /**
     * Normalises a value, so that neither a number's type nor the order of an object's fields
     * affects the hash.
     */
    private static Value canonical(Value value) {
      if (value instanceof Value.Struct struct) {
        Map<String, Value> sorted = new TreeMap<>(struct.fields());
        sorted.replaceAll((name, field) -> canonical(field));
        return new Value.Struct(sorted);
      } else if (value instanceof Value.Array array) {
        return new Value.Array(array.elements().stream().map(Hash::canonical).toList());
      }
      BigDecimal number = Values.number(value);
      return number == null ? value : new Value.Decimal(number.stripTrailingZeros());
    }
  }

  /** The same text for every value. */
  record Redact() implements Mask {
    private static final String TEXT = "***";

    @Override
    public String of(Value clear) {
      return TEXT;
    }

    @Override
    public int length() {
      return TEXT.length();
    }
  }

  /** Keeps the domain of an address. Anything but one plain address is redacted. */
  record Email() implements Mask {
    private static final String DOMAIN =
        "(@[\\p{L}\\p{N}-]{1,63}(?:\\.[\\p{L}\\p{N}-]{1,63}){1,8})";
    private static final Pattern ADDRESS = Pattern.compile("[^@\\s]+" + DOMAIN);
    private static final Pattern FORM = Pattern.compile(Pattern.quote(Redact.TEXT) + DOMAIN);

    @Override
    public String of(Value clear) {
      Matcher address = ADDRESS.matcher(clear instanceof Value.Text text ? text.value() : "");
      return Redact.TEXT + (address.matches() ? address.group(1) : "");
    }

    @Override
    public int length() {
      return Redact.TEXT.length();
    }
  }
}
