package io.twinbase.https;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import io.twinbase.spi.WireCodec;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WireTest {
  @Test
  void everyValueComesBackAsItWas() {
    Value.Struct lookalike = new Value.Struct(Map.of("$time", new Value.Text("noon")));
    Value all =
        new Value.Array(
            List.of(
                NULL,
                new Value.Bool(true),
                new Value.Int(Long.MIN_VALUE),
                new Value.Text("é\uD800"),
                new Value.Decimal(new BigDecimal("1.50")),
                new Value.Decimal(new BigDecimal("7")),
                new Value.Decimal(new BigDecimal("1E+40")),
                Value.NonFinite.NAN,
                new Value.Real(-0.0),
                new Value.Real(Double.NEGATIVE_INFINITY),
                new Value.Bytes(new byte[] {0, -1}),
                new Value.Day(LocalDate.of(-1, 2, 3)),
                new Value.Time(Instant.ofEpochSecond(1, 1)),
                new Value.Foreign("{\"$minKey\": 1}"),
                lookalike,
                new Value.Struct(Map.of("$object", lookalike))));

    assertThat(WireCodec.parse(WireCodec.print(all).getBytes(UTF_8)))
        .isEqualTo(all)
        .hasToString(all.toString());
  }
}
