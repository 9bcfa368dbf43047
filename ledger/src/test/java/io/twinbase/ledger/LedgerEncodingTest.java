package io.twinbase.ledger;

import static io.twinbase.core.value.Value.Null.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.reconcile.KeyReuseDetectionState;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

final class LedgerEncodingTest {
  private static final RowPath LINE =
      RowPath.ROOT.child("lines", Key.of(new Value.Text("a"), new Value.Int(-1)));
  private static final Row EVERY_KIND =
      TestValues.row(
              "{'null': null, 'yes': true, 'int': -9223372036854775808, 'exact': 1.50, 'tree':"
                  + " [{'é': []}], 'half': '\\ud83c'}")
          .with("real", new Value.Real(Double.NaN))
          .with("bytes", new Value.Bytes(new byte[] {0, -1}))
          .with("day", new Value.Day(LocalDate.of(1500, 1, 2)))
          .with("time", new Value.Time(Instant.parse("1969-12-31T23:59:59.123456789Z")))
          .with("verbatim", new Value.Verbatim(new Value.Text("usr_x")))
          .with("foreign", new Value.Foreign("{\"$minKey\": 1}"));

  @Test
  void anEntryReadsBackWhole() {
    RecordContent first =
        RecordContent.of(RowPath.ROOT, EVERY_KIND).edit().put(LINE, Row.EMPTY).done();
    RecordContent second = RecordContent.of(RowPath.ROOT, EVERY_KIND.with("yes", NULL));
    SortedMap<FieldPath, PendingChange> owed =
        new TreeMap<>(
            Map.of(
                FieldPath.existenceOf(LINE),
                new PendingChange(PendingChange.Origin.COPY, Instant.ofEpochSecond(5, 6))));
    RecordState state =
        new RecordState(
            first,
            new PerSide<>(
                new RecordState.SideState(first, Instant.ofEpochSecond(7), new TreeMap<>(), false),
                new RecordState.SideState(
                    second,
                    Instant.EPOCH,
                    owed,
                    true,
                    new KeyReuseDetectionState(
                        Instant.ofEpochSecond(3),
                        Instant.ofEpochSecond(7),
                        Instant.ofEpochSecond(5),
                        true,
                        Map.of(LINE, Instant.ofEpochSecond(4))))),
            new TreeMap<>(
                Map.of(
                    FieldPath.existenceOf(LINE),
                    new PerSide<>(Instant.EPOCH, Instant.ofEpochSecond(8)))),
            Map.of(LINE.child("parts", Key.of(new Value.Pending("a/1", 2))), Key.of(3)),
            Map.of(LINE, new Value.Foreign("id")),
            null,
            false,
            true,
            true);
    byte[] bytes =
        LedgerEncoder.writeChecksummed(ColumnListDictionary.NONE, out -> out.state(state));
    assertThat(
            LedgerDecoder.readChecksummed(bytes, ColumnListDictionary.NONE, LedgerDecoder::state))
        .isEqualTo(state);
    for (int at = 0; at < bytes.length; at++) {
      byte[] damaged = bytes.clone();
      damaged[at] ^= 4;
      assertThatThrownBy(
              () ->
                  LedgerDecoder.readChecksummed(
                      damaged, ColumnListDictionary.NONE, LedgerDecoder::state))
          .hasMessageContaining("ledger is damaged");
    }
  }

  @Test
  void theNamesOfTypesAreThoseThatLayoutsStore() {
    assertThat(Stream.of(ColumnType.class.getPermittedSubclasses()).map(Class::getSimpleName))
        .contains(
            "Whole",
            "Exact",
            "Floating",
            "Truth",
            "Characters",
            "Binary",
            "Date",
            "Timestamp",
            "JsonTree",
            "ArrayOf",
            "Geometry",
            "Untyped");
  }

  @Test
  void aRecordAtRestStoresItsContentOnce() {
    RecordContent content =
        RecordContent.of(RowPath.ROOT, Row.EMPTY.with("text", new Value.Text("x".repeat(1000))));
    RecordState.SideState sideState =
        new RecordState.SideState(content, Instant.EPOCH, new TreeMap<>(), false);
    assertThat(
            LedgerEncoder.writeChecksummed(
                ColumnListDictionary.NONE,
                out ->
                    out.state(
                        new RecordState(
                            content,
                            new PerSide<>(sideState, sideState),
                            new TreeMap<>(),
                            Map.of(),
                            Map.of(),
                            null,
                            false,
                            false,
                            false))))
        .hasSizeLessThan(1050);
  }

  @Test
  void aReceiptKeepsElementIdsBesideLanesThatHaveNone() {
    WriteResult identified =
        WriteResult.AS_PLANNED.withElementIds(Map.of(LINE, new Value.Foreign("id")));
    List<ReceiptBatchDescription> bodies =
        List.of(
            new ReceiptBatchDescription(
                0,
                Map.of(Key.of(1), identified, Key.of(2), WriteResult.AS_PLANNED),
                Instant.ofEpochSecond(4, 5)),
            new ReceiptBatchDescription(
                3, Map.of(Key.of(1), WriteResult.AS_PLANNED), PendingChange.UNKNOWN_TIME));
    assertThat(ReceiptBatchDescription.decode(ReceiptBatchDescription.encode(bodies)))
        .isEqualTo(bodies);
  }

  @Test
  void equalKeysAreEqualBytes() {
    assertThat(
            LedgerEncoder.bytes(
                out -> out.key(Key.of(new Value.Int(7, true), TestValues.decimal("1.50")))))
        .isEqualTo(
            LedgerEncoder.bytes(
                out -> out.key(Key.of(new Value.Int(7), TestValues.decimal("1.5")))));
  }
}
