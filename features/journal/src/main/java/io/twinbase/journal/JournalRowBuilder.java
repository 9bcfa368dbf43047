package io.twinbase.journal;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournaledRowFingerprintTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Turns spooled items into journal rows. The fingerprints of a key's last journal rows decide
 * whether an item is an insert, an update, a delete or no change.
 */
final class JournalRowBuilder {
  private final JournalDefinition definition;
  private final UnaryOperator<Row> concealer;
  private final List<Row> rows = new ArrayList<>();
  private long seq;
  private boolean afterGap;

  /** The first row gets the sequence number after {@code last}. */
  JournalRowBuilder(JournalDefinition definition, long last) {
    this.definition = definition;
    concealer = definition.concealer();
    seq = last;
  }

  List<Row> rows() {
    return rows;
  }

  long lastSeq() {
    return seq;
  }

  void gap(String reason, Instant at) {
    if (!afterGap) {
      add(
          "gap",
          new JournalSpool.Item(JournalSpool.Kind.GAP, Key.NONE, Map.of(), at, ""),
          Row.EMPTY.with(
              JournalDefinition.DETAIL,
              new Value.Text("Changes may be missing here, because " + reason + ".")));
    }
    afterGap = true;
  }

  void addAll(List<JournalSpool.Item> items, JournaledRowFingerprintTable fingerprints) {
    Map<Key, Map<String, Long>> known =
        fingerprints.of(items.stream().map(JournalSpool.Item::key).distinct().toList());
    for (JournalSpool.Item item : items) {
      if (item.kind() == JournalSpool.Kind.GAP) {
        gap(item.note(), item.at());
      } else if (item.kind().isOfARecord()) {
        add(item, known.remove(item.key()));
        item.fingerprints().ifPresent(now -> known.put(item.key(), now));
      }
    }
  }

  /**
   * {@code known} is null for a key that the copy has yet to reach. Then only the change feed's
   * event shows whether the row existed before.
   */
  private void add(JournalSpool.Item item, @Nullable Map<String, Long> known) {
    boolean wasThere =
        (item.kind() == JournalSpool.Kind.UPDATE || item.kind() == JournalSpool.Kind.DELETE)
            && definition.projection().takesAll();
    Set<String> before =
        known != null ? known.keySet() : wasThere ? Set.of(JournalProjection.WHOLE) : Set.of();
    before.stream()
        .filter(element -> !item.rows().containsKey(element))
        .forEach(
            element -> add("delete", item, definition.projection().keyOf(item.key(), element)));
    item.rows()
        .forEach(
            (element, line) -> {
              if (known == null || !Objects.equals(known.get(element), line.fingerprint())) {
                add(
                    item.kind() == JournalSpool.Kind.FOUND
                        ? "copy"
                        : before.contains(element) ? "update" : "insert",
                    item,
                    concealer.apply(line.row()));
              }
            });
  }

  private void add(String op, JournalSpool.Item item, Row values) {
    RowColumnNames own =
        RowColumnNames.of(
            List.of(
                JournalDefinition.SEQ,
                JournalDefinition.OP,
                JournalDefinition.AT,
                JournalDefinition.SOURCE,
                JournalDefinition.POSITION,
                JournalDefinition.ORIGIN,
                JournalDefinition.TRANSACTION));
    rows.add(
        own.row(
                new Value.Int(++seq),
                new Value.Text(op),
                new Value.Time(item.at()),
                new Value.Text(definition.source().toString()),
                textOrNull(item.note()),
                textOrNull(item.origin()),
                textOrNull(item.transaction()))
            .with(values));
    afterGap = false;
  }

  private static Value textOrNull(String text) {
    return text.isEmpty() ? NULL : new Value.Text(text);
  }
}
