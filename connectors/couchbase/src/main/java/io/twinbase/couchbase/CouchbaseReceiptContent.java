package io.twinbase.couchbase;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.WireCodec;
import io.twinbase.spi.WireMessage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The content of a receipt's document.
 *
 * @param epoch changes with each fence
 * @param sent the last batch's writes, unless a fence has worked out which of them were {@code
 *     missed}
 */
record CouchbaseReceiptContent(
    String epoch,
    long batch,
    Value.Bytes body,
    @Nullable SentBatch sent,
    Set<Integer> missed,
    List<VoidedInserts> voided) {
  static final CouchbaseReceiptContent NONE =
      new CouchbaseReceiptContent("", 0, BatchReceipt.NONE.body(), null, Set.of(), List.of());

  private static final int FORMAT = 1;

  /** A write that lands only on {@code cas}, which is 0 for an insert. */
  record CasWrite(String id, long cas, boolean deletes) {}

  /** {@code proofPrefix} begins the proof of each of its writes. */
  record SentBatch(CouchbaseKeyspace keyspace, String proofPrefix, List<CasWrite> writes) {}

  /** Inserts that a fence has counted as missed, and that could not be stopped. */
  record VoidedInserts(SentBatch inserts, Instant at) {}

  static CouchbaseReceiptContent parse(byte[] json) {
    WireMessage saved = WireMessage.of(WireCodec.parse(json));
    if (saved.number("format") != FORMAT) {
      throw Problem.setup(
          "A receipt in Couchbase was written by a later Twinbase.", "Use that version.");
    }
    return new CouchbaseReceiptContent(
        saved.text("epoch"),
        saved.number("batch"),
        new Value.Bytes(saved.bytes("body")),
        saved.find("sent").map(CouchbaseReceiptContent::sentOf).orElse(null),
        saved.list("missed").stream()
            .map(place -> (int) ((Value.Int) place).value())
            .collect(Collectors.toSet()),
        saved.list("voided").stream()
            .map(WireMessage::of)
            .map(voided -> new VoidedInserts(sentOf(voided.value("inserts")), voided.time("at")))
            .toList());
  }

  private static SentBatch sentOf(Value value) {
    WireMessage sent = WireMessage.of(value);
    return new SentBatch(
        new CouchbaseKeyspace(sent.text("scope"), sent.text("collection")),
        sent.text("mark"),
        sent.list("aims").stream()
            .map(WireMessage::of)
            .map(
                aim ->
                    new CasWrite(
                        aim.text("id"),
                        Long.parseUnsignedLong(aim.text("cas"), 16),
                        aim.flag("deletes")))
            .toList());
  }

  byte[] json() {
    return WireCodec.print(
            new Value.Struct(
                Map.of(
                    "format",
                    new Value.Int(FORMAT),
                    "epoch",
                    new Value.Text(epoch),
                    "batch",
                    new Value.Int(batch),
                    "body",
                    body,
                    "sent",
                    sent == null ? NULL : valueOf(sent),
                    "missed",
                    new Value.Array(missed.stream().<Value>map(Value.Int::new).toList()),
                    "voided",
                    new Value.Array(
                        voided.stream()
                            .<Value>map(
                                each ->
                                    new Value.Struct(
                                        Map.of(
                                            "inserts",
                                            valueOf(each.inserts()),
                                            "at",
                                            new Value.Time(each.at()))))
                            .toList()))))
        .getBytes(UTF_8);
  }

  private static Value valueOf(SentBatch sent) {
    return new Value.Struct(
        Map.of(
            "scope",
            new Value.Text(sent.keyspace().scope()),
            "collection",
            new Value.Text(sent.keyspace().collection()),
            "mark",
            new Value.Text(sent.proofPrefix()),
            "aims",
            new Value.Array(
                sent.writes().stream()
                    .<Value>map(
                        casWrite ->
                            new Value.Struct(
                                Map.of(
                                    "id",
                                    new Value.Text(casWrite.id()),
                                    "cas",
                                    new Value.Text(Long.toHexString(casWrite.cas())),
                                    "deletes",
                                    new Value.Bool(casWrite.deletes()))))
                    .toList())));
  }
}
