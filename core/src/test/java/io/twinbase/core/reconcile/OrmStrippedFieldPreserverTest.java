package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * An object mapper saves elements without their keys, and without the fields that it does not know.
 */
final class OrmStrippedFieldPreserverTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          lines[1].qty=1 lines[2].qty=2                                     | lines[1].sku lines[2].sku
          lines[1].qty=9 lines[2].qty=2                                     | lines[1].sku lines[2].sku
          lines[1].qty=1 lines[2].qty=2 lines[2].sku=jam                    | ''
          lines[1].qty=1 lines[1].sku=null lines[2].qty=2 lines[2].sku=null | ''
          """)
  void onlyAFieldThatEveryElementLacksIsKept(String saved, String kept) {
    MergeFixture fixture =
        MergeFixture.inSync("lines[1].qty=1 lines[1].sku=tea lines[2].qty=2 lines[2].sku=jam", "")
            .play("docs lines=[] " + saved);
    Set<RowPath> keyless = Set.of(RecordNotation.row("lines[1]"), RecordNotation.row("lines[2]"));

    OrmStrippedFieldPreserver handler =
        new OrmStrippedFieldPreserver(
            fixture.mapping(), fixture.state(), fixture.content("docs"), keyless);

    assertThat(handler.kept()).map(FieldPath::toString).isEqualTo(RecordNotation.split(kept, " "));
  }

  @Test
  void aStrippedFieldIsWrittenBackAndLoggedOnceForItsArray() {
    MergeFixture fixture =
        MergeFixture.inSync("lines[1].sku=tea lines[2].sku=jam", "")
            .play("docs lines=[] lines[1].qty=1 lines[2].qty=2");
    Set<RowPath> keyless = Set.of(RecordNotation.row("lines[1]"), RecordNotation.row("lines[2]"));

    fixture.record(
        new OrmStrippedFieldPreserver(
                fixture.mapping(), fixture.state(), fixture.content("docs"), keyless)
            .retain(PendingChange.UNKNOWN_TIME));

    fixture.assertAfterSync(
        "lines[1].qty=1 lines[1].sku=tea lines[2].qty=2 lines[2].sku=jam",
        "MISSING lines[1].sku=tea vs lines[1].sku=null: shop");
  }
}
