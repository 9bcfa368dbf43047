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
 * Buffers the changes that one journal receives, and writes them to its spool. A transaction may
 * have any size, because its items can be spooled unsealed until the change feed reports the
 * position after them.
 */
final class JournalSpoolWriter {
  private static final int MOST_ITEMS = 500;
  private static final int MOST_BYTES = 1 << 20;

  private final JournalSpool spool;
  private final Supplier<Instant> clock;
  private final Supplier<Instant> sealTime;
  private final MessageDigest digest;
  private final List<JournalSpool.Item> buffer = new ArrayList<>();
  private int sealable;
  private long bytes;
  private boolean spilled;
  private boolean hasSealed;

  /** {@code sealTime} is the same for all journals, throughout one drain of a feed. */
  JournalSpoolWriter(JournalSpool spool, Supplier<Instant> clock, Supplier<Instant> sealTime) {
    this.sealTime = sealTime;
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
      String origin,
      String transaction) {
    Map<String, JournalSpool.JournalRow> lines = new LinkedHashMap<>();
    rows.forEach(
        (element, row) -> lines.put(element, new JournalSpool.JournalRow(row, fingerprint(row))));
    buffer.add(new JournalSpool.Item(kind, key, lines, at, note, origin, transaction));
    if (buffer.size() >= MOST_ITEMS || bytes >= MOST_BYTES) {
      save();
      spilled |= !buffer.isEmpty();
      spool.add(buffer, false, clock.get());
      buffer.clear();
      bytes = 0;
    }
  }

  /**
   * Hashes a row without its NULL values, so that adding an empty column does not change the
   * fingerprint.
   */
  private long fingerprint(Row row) {
    Map<String, Value> values = new TreeMap<>(row.values());
    values.values().removeIf(value -> value == NULL);
    byte[] text = Json.compact(new Value.Struct(values)).getBytes(UTF_8);
    bytes += text.length;
    return ByteBuffer.wrap(digest.digest(text)).getLong();
  }

  /**
   * Asks for the whole source to be read again. Asking twice is harmless, so the request need not
   * wait for a feed position.
   */
  void invalidate(JournalSpool.Kind kind, String reason) {
    boolean between = isBetweenChanges();
    if (buffer.isEmpty() || buffer.get(buffer.size() - 1).kind() != kind) {
      add(kind, Key.NONE, Map.of(), clock.get(), reason, "", "");
    }
    if (between) {
      seal();
    }
  }

  /** Whether the change feed's last position covers all changes received so far. */
  boolean isBetweenChanges() {
    return !spilled && sealable == buffer.size();
  }

  /**
   * Seals the items so far, because the change feed has reported a position. That position must be
   * saved in the same ledger commit.
   */
  void seal() {
    hasSealed |= !isBetweenChanges();
    if (spilled) {
      spool.seal(sealTime.get());
    }
    spilled = false;
    sealable = buffer.size();
  }

  /** Spools the sealed items, and returns whether any were sealed since the last call. */
  boolean finish() {
    save();
    boolean any = hasSealed;
    hasSealed = false;
    return any;
  }

  private void save() {
    List<JournalSpool.Item> sealed = buffer.subList(0, sealable);
    spool.add(sealed, true, sealTime.get());
    sealed.clear();
    sealable = 0;
    bytes = buffer.isEmpty() ? 0 : bytes;
  }
}
