package io.twinbase.engine.ledger;

import io.twinbase.core.mapping.Side;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a read gives another value than the store holds, as a part of a {@link Layout}.
 *
 * @param masked the masked fields, by {@link Layout#nameOf}
 * @param zeroDatesAsNull the side whose zero dates are read as null, if there is one
 */
public record ValueReading(List<String> masked, @Nullable Side zeroDatesAsNull) {
  static final ValueReading PLAIN = new ValueReading(List.of(), null);

  void encode(Encoder out) {
    out.each(masked, out::text);
    out.side(zeroDatesAsNull);
  }

  static ValueReading decode(Decoder in) {
    return new ValueReading(in.each(in::text), in.side());
  }
}
