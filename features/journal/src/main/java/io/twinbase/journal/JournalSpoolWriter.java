package io.twinbase.journal;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.spi.Json;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Gathers what one journal hears, and spools it. A transaction of any size passes through, unsealed
 * until the feed has given the position behind it.
 */
final class JournalSpoolWriter {
  private static final int MOST_ITEMS = 500;
  private static final int MOST_BYTES = 1 << 20;

  private final JournalSpool spool;
  private final Supplier<Instant> clock;
  private final MessageDigest digest;
  private final List<JournalSpool.Item> heard = new ArrayList<>();
  private int sealable;
  private long bytes;
  private boolean spilled;
  private boolean hasSealed;

  JournalSpoolWriter(JournalSpool spool, Supplier<Instant> clock) {
    this.spool = spool;
    this.clock = clock;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has it", e);
    }
  }

  void add(
      JournalSpool.Kind kind,
      Key key,
      Map<String, Row> rows,
      Instant at,
      String note,
      String origin) {
    Map<String, JournalSpool.JournalRow> lines = new LinkedHashMap<>();
    rows.forEach(
        (element, row) -> lines.put(element, new JournalSpool.JournalRow(row, fingerprint(row))));
    heard.add(new JournalSpool.Item(kind, key, lines, at, note, origin));
    if (heard.size() >= MOST_ITEMS || bytes >= MOST_BYTES) {
      save();
      spilled |= !heard.isEmpty();
      spool.add(heard, false, clock.get());
      heard.clear();
      bytes = 0;
    }
  }

  /** A column that is added, and is NULL, leaves it as it is. */
  private long fingerprint(Row row) {
    Map<String, Value> values = new TreeMap<>(row.values());
    values.values().removeIf(value -> value == NULL);
    byte[] text = Json.compact(new Value.Struct(values)).getBytes(UTF_8);
    bytes += text.length;
    return ByteBuffer.wrap(digest.digest(text)).getLong();
  }

  /** Asks for all to be read again. That may be asked twice, so it waits for no position. */
  void invalidate(JournalSpool.Kind kind, String reason) {
    boolean between = isBetweenChanges();
    if (heard.isEmpty() || heard.get(heard.size() - 1).kind() != kind) {
      add(kind, Key.NONE, Map.of(), clock.get(), reason, "");
    }
    if (between) {
      seal();
    }
  }

  /** Whether the feed's last position lies behind all that has been heard. */
  boolean isBetweenChanges() {
    return !spilled && sealable == heard.size();
  }

  /** The feed has given a position, which must be saved in the same commit as this. */
  void seal() {
    hasSealed |= !isBetweenChanges();
    if (spilled) {
      spool.seal();
    }
    spilled = false;
    sealable = heard.size();
  }

  /** Spools what is sealed, and says whether there has been any since the last call. */
  boolean finish() {
    save();
    boolean any = hasSealed;
    hasSealed = false;
    return any;
  }

  private void save() {
    List<JournalSpool.Item> sealed = heard.subList(0, sealable);
    spool.add(sealed, true, clock.get());
    sealed.clear();
    sealable = 0;
    bytes = heard.isEmpty() ? 0 : bytes;
  }
}
