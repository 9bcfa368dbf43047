package io.twinbase.mongodb;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The form of a key value that no BSON type holds exactly. A rounded key would not lead back to its
 * row, and two rows could share it.
 *
 * <ul>
 *   <li>A time finer than a millisecond is {@code {date: DATE, nanos: REMAINDER}}.
 *   <li>A decimal of more than 34 digits is {@code {decimal: "DIGITS"}}.
 * </ul>
 *
 * <p>Every other value keeps its plain BSON type. Each value has exactly one form, because MongoDB
 * finds a document by the equality of its id.
 */
final class HighPrecisionBsonKeyCodec {
  private static final String DATE = "date";
  private static final String NANOS = "nanos";
  private static final String DECIMAL = "decimal";
  private static final int NANOS_PER_MILLI = 1_000_000;
  private static final int DECIMAL128_DIGITS = 34;
  private static final Pattern DIGITS = Pattern.compile("-?\\d{1,1000}(\\.\\d{1,1000})?");

  private HighPrecisionBsonKeyCodec() {}

  /** Encodes a key value, or each part of a composite id. */
  static Value encode(Value key) {
    return Values.mapLeaves(key, HighPrecisionBsonKeyCodec::encodeScalar);
  }

  private static Value encodeScalar(Value value) {
    if (value instanceof Value.Time time
        && time.value().get(ChronoField.NANO_OF_SECOND) % NANOS_PER_MILLI != 0) {
      Map<String, Value> fields = new LinkedHashMap<>();
      fields.put(DATE, new Value.Time(time.value().truncatedTo(ChronoUnit.MILLIS)));
      fields.put(
          NANOS, new Value.Int(time.value().get(ChronoField.NANO_OF_SECOND) % NANOS_PER_MILLI));
      return new Value.Struct(fields);
    } else if (value instanceof Value.Decimal decimal) {
      BigDecimal bare = decimal.value().stripTrailingZeros();
      if (bare.precision() > DECIMAL128_DIGITS) {
        return new Value.Struct(Map.of(DECIMAL, new Value.Text(bare.toPlainString())));
      }
    }
    return value;
  }

  /** Undoes {@link #encode}. A value that it would not have written is returned unchanged. */
  static Value decode(Value held) {
    if (!(held instanceof Value.Struct struct)) {
      return decodeParts(held);
    }
    Value decoded = held;
    if (List.copyOf(struct.fields().keySet()).equals(List.of(DATE, NANOS))
        && struct.find(DATE) instanceof Value.Time date
        && struct.find(NANOS) instanceof Value.Int nanos) {
      decoded = new Value.Time(date.value().plusNanos(nanos.value()));
    } else if (struct.find(DECIMAL) instanceof Value.Text text
        && DIGITS.matcher(text.value()).matches()) {
      decoded = new Value.Decimal(new BigDecimal(text.value()));
    }
    return !(decoded instanceof Value.Struct) && encodeScalar(decoded).equals(held)
        ? decoded
        : decodeParts(held);
  }

  /** Decodes only inside a composite id, whose columns may be named like the fields above. */
  static Value decodeParts(Value id) {
    if (id instanceof Value.Struct struct) {
      Map<String, Value> parts = new LinkedHashMap<>(struct.fields());
      parts.replaceAll((name, part) -> decode(part));
      return new Value.Struct(parts);
    }
    return id instanceof Value.Array array
        ? new Value.Array(array.elements().stream().map(HighPrecisionBsonKeyCodec::decode).toList())
        : id;
  }
}
