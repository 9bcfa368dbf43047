package io.twinbase.ledger;

import io.twinbase.core.mapping.Side;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link MappingLayout} that says where a read returns a different value from the
 * stored one.
 *
 * @param masked the masked fields, by {@link MappingLayout#nameOf}
 * @param zeroDatesAsNull the side whose zero dates are read as null, if there is one
 */
public record MaskAndZeroDateSettings(List<String> masked, @Nullable Side zeroDatesAsNull) {
  static final MaskAndZeroDateSettings PLAIN = new MaskAndZeroDateSettings(List.of(), null);

  void encode(LedgerEncoder out) {
    out.each(masked, out::text);
    out.side(zeroDatesAsNull);
  }

  static MaskAndZeroDateSettings decode(LedgerDecoder in) {
    return new MaskAndZeroDateSettings(in.each(in::text), in.side());
  }
}
