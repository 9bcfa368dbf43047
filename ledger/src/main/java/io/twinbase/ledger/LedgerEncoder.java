package io.twinbase.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Writes the binary form of what the ledger and receipts hold. {@link LedgerDecoder} reads it. */
final class LedgerEncoder {
  // The flag bits in the last number of a record state.
  static final int EXEMPT = 1;
  static final int LOGS_UNMAPPED = 2;
  static final int KEY_REUSE_STATES_FOLLOW = 4;
  static final int ELEMENT_IDS_FOLLOW = 8;
  static final int DERIVED_UNEDITED = 16;
  static final int ADDED_ROWS_FOLLOW = 32;

  private static final int INITIAL_BYTES = 32;
  private static final int MAX_RETAINED_BYTES = 1 << 20;

  private final ColumnListDictionary columnLists;
  private byte[] bytes = new byte[INITIAL_BYTES];
  private int size;

  /** One step in the difference between two record contents. The order is part of the format. */
  enum Edit {
    END,
    REMOVE,
    PUT
  }

  LedgerEncoder(ColumnListDictionary columnLists) {
    this.columnLists = columnLists;
  }

  static byte[] bytes(Consumer<LedgerEncoder> writing) {
    LedgerEncoder out = new LedgerEncoder(ColumnListDictionary.NONE);
    writing.accept(out);
    return out.done();
  }

  static byte[] bytesOf(Key key) {
    LedgerEncoder out = new LedgerEncoder(ColumnListDictionary.NONE);
    out.key(key);
    return out.done();
  }

  static byte[] writeChecksummed(
      ColumnListDictionary columnLists, Consumer<LedgerEncoder> writing) {
    return new LedgerEncoder(columnLists).writeChecksummed(writing);
  }

  /**
   * Encodes a value and appends a checksum, because SQLite would not notice a changed byte. The
   * encoder can then be used again.
   */
  byte[] writeChecksummed(Consumer<LedgerEncoder> writing) {
    size = 0;
    writing.accept(this);
    CRC32C sum = new CRC32C();
    sum.update(bytes, 0, size);
    fixed(sum.getValue(), Integer.BYTES);
    byte[] result = done();
    bytes = bytes.length > MAX_RETAINED_BYTES ? new byte[INITIAL_BYTES] : bytes;
    return result;
  }

  private byte[] done() {
    return Arrays.copyOf(bytes, size);
  }

  void reserve(int more) {
    if (size + more > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * size));
    }
  }

  private void fixed(long bits, int width) {
    reserve(width);
    for (int shift = Byte.SIZE * (width - 1); shift >= 0; shift -= Byte.SIZE) {
      bytes[size++] = (byte) (bits >> shift);
    }
  }

  /** Writes a zigzag varint: seven bits in each byte, with the sign in the lowest bit. */
  void number(long number) {
    reserve(10);
    long bits = (number << 1) ^ (number >> 63);
    for (; (bits & ~0x7fL) != 0; bits >>>= 7) {
      bytes[size++] = (byte) (bits | 0x80);
    }
    bytes[size++] = (byte) bits;
  }

  void flag(boolean flag) {
    number(flag ? 1 : 0);
  }

  @SuppressWarnings("EnumOrdinal") // Each stored enum says that its order is part of the format.
  void constant(Enum<?> constant) {
    number(constant.ordinal());
  }

  void text(String text) {
    if (!asciiText(text)) {
      blob(text.getBytes(UTF_8));
    }
  }

  /** Writes the usual kind of text in one pass, and writes nothing for any other. */
  private boolean asciiText(String text) {
    int start = size;
    number(text.length());
    reserve(text.length());
    int all = 0;
    for (int i = 0; i < text.length(); i++) {
      all |= text.charAt(i);
      bytes[size + i] = (byte) text.charAt(i);
    }
    size = all < 0x80 ? size + text.length() : start;
    return all < 0x80;
  }

  void blob(byte[] blob) {
    number(blob.length);
    reserve(blob.length);
    System.arraycopy(blob, 0, bytes, size, blob.length);
    size += blob.length;
  }

  void instant(Instant moment) {
    number(moment.getEpochSecond());
    number(moment.getNano());
  }

  <T> void each(Collection<T> items, Consumer<T> writing) {
    number(items.size());
    if (!items.isEmpty()) {
      items.forEach(writing);
    }
  }

  <K, V> void pairs(Map<K, V> pairs, BiConsumer<K, V> writing) {
    number(pairs.size());
    if (!pairs.isEmpty()) {
      pairs.forEach(writing);
    }
  }

  /**
   * Integers are written high byte first, so that ascending keys are neighbours in the ledger's
   * tree.
   */
  void key(Key key) {
    number(key.parts().size());
    for (int i = 0; i < key.parts().size(); i++) {
      Value part = key.parts().get(i);
      flag(part instanceof Value.Int);
      if (part instanceof Value.Int whole) {
        fixed(whole.value() ^ Long.MIN_VALUE, Long.BYTES);
      } else {
        value(part);
      }
    }
  }

  void value(Value value) {
    if (value instanceof Value.Int whole) {
      constant(whole.wide() ? ValueTypeTag.WIDE_INT : ValueTypeTag.INT);
      number(whole.value());
    } else if (value instanceof Value.Text text) {
      textValue(text.value());
    } else if (value instanceof Value.Bool bool) {
      constant(bool.value() ? ValueTypeTag.TRUE : ValueTypeTag.FALSE);
    } else if (value instanceof Value.Decimal decimal) {
      constant(ValueTypeTag.DECIMAL);
      blob(decimal.value().unscaledValue().toByteArray());
      number(decimal.value().scale());
    } else if (value instanceof Value.Real real) {
      constant(ValueTypeTag.REAL);
      number(Double.doubleToLongBits(real.value()));
    } else if (value instanceof Value.NonFinite special) {
      constant(ValueTypeTag.NON_FINITE);
      text(special.name());
    } else if (value instanceof Value.Bytes bytes) {
      constant(ValueTypeTag.BYTES);
      blob(bytes.value());
    } else if (value instanceof Value.Day day) {
      constant(ValueTypeTag.DAY);
      number(day.value().toEpochDay());
    } else if (value instanceof Value.Time time) {
      constant(ValueTypeTag.TIME);
      instant(time.value());
    } else if (value instanceof Value.Array array) {
      constant(ValueTypeTag.ARRAY);
      each(array.elements(), this::value);
    } else if (value instanceof Value.Struct struct) {
      constant(ValueTypeTag.STRUCT);
      named(struct.fields());
    } else if (value instanceof Value.Foreign foreign) {
      constant(ValueTypeTag.FOREIGN);
      text(foreign.notation());
    } else if (value instanceof Value.Verbatim verbatim) {
      constant(ValueTypeTag.VERBATIM);
      value(verbatim.held());
    } else if (value instanceof Value.Invalid invalid) {
      constant(ValueTypeTag.INVALID);
      text(invalid.raw());
      text(invalid.source());
      text(invalid.reason());
      flag(invalid.blank());
    } else if (value instanceof Value.Pending pending) {
      constant(ValueTypeTag.PENDING);
      text(pending.token());
      number(pending.place());
    } else {
      constant(ValueTypeTag.NOTHING);
    }
  }

  private void textValue(String text) {
    if (Values.isUnicode(text)) {
      constant(ValueTypeTag.TEXT);
      text(text);
    } else {
      constant(ValueTypeTag.UTF16_TEXT);
      each(text.chars().asLongStream().boxed().toList(), this::number);
    }
  }

  private void named(Map<String, Value> values) {
    pairs(
        values,
        (name, value) -> {
          text(name);
          value(value);
        });
  }

  void names(Map<String, String> names) {
    pairs(
        names,
        (name, text) -> {
          text(name);
          text(text);
        });
  }

  void path(RowPath path) {
    number(path.depth());
    for (int i = 0; i < path.depth(); i++) {
      text(path.steps().get(i).embed());
      key(path.steps().get(i).key());
    }
  }

  void field(FieldPath field) {
    path(field.row());
    text(field.column());
  }

  /**
   * Writes only the difference from {@code base}, so that a record in sync stores its content once.
   */
  void content(RecordContent content, RecordContent base) {
    if (content.sharesRowsWith(base)) {
      constant(Edit.END);
      return;
    }
    if (base.exists()) {
      base.forEachPair(
          content,
          (path, before, row) -> {
            if (row == null) {
              constant(Edit.REMOVE);
              path(path);
            }
          });
    }
    content.forEachPair(
        base,
        (path, row, before) -> {
          if (row != null && !row.equals(before)) {
            constant(Edit.PUT);
            path(path);
            row(row);
          }
        });
    constant(Edit.END);
  }

  void row(Row row) {
    int header = columnLists.numberOf(row.header());
    number(header);
    if (header == ColumnListDictionary.UNLISTED) {
      each(row.header().names(), this::text);
    }
    for (int i = 0; i < row.header().size(); i++) {
      value(row.at(i));
    }
  }

  void state(RecordState state) {
    content(state.lastRead(FIRST), RecordContent.ABSENT);
    content(state.lastRead(SECOND), state.lastRead(FIRST));
    content(state.merged(), state.lastRead(FIRST));
    sideState(state.sideState(FIRST));
    sideState(state.sideState(SECOND));
    pairs(
        state.openConflicts(),
        (field, times) -> {
          field(field);
          instant(times.first());
          instant(times.second());
        });
    keys(state.assignedKeys());
    side(state.evicted());
    number(
        (state.filterExempt() ? EXEMPT : 0)
            | (state.logsUnmapped() ? LOGS_UNMAPPED : 0)
            | (state.derivedUnedited() ? DERIVED_UNEDITED : 0)
            | KEY_REUSE_STATES_FOLLOW
            | (KeyReuseStateCodec.hasAddedRows(state.sideStates()) ? ADDED_ROWS_FOLLOW : 0)
            | (state.elementIds().isEmpty() ? 0 : ELEMENT_IDS_FOLLOW));
    new KeyReuseStateCodec(state.sideStates()).write(this, state.sideStates());
    if (!state.elementIds().isEmpty()) {
      elementIds(state.elementIds());
    }
  }

  void elementIds(Map<RowPath, Value> ids) {
    pairs(
        ids,
        (path, id) -> {
          path(path);
          value(id);
        });
  }

  private void keys(Map<RowPath, Key> keys) {
    pairs(
        keys,
        (path, key) -> {
          path(path);
          key(key);
        });
  }

  void side(@Nullable Side side) {
    flag(side != null);
    if (side != null) {
      constant(side);
    }
  }

  private void sideState(RecordState.SideState sideState) {
    instant(sideState.lastReadAt());
    pairs(
        sideState.pending(),
        (field, change) -> {
          field(field);
          constant(change.origin());
          instant(change.at());
          flag(change.timeFromApplication());
        });
    flag(sideState.derivedStale());
  }

  void conflict(Conflict conflict) {
    constant(conflict.kind());
    field(conflict.field());
    side(conflict.winner());
    for (Side side : Side.values()) {
      content(conflict.versions().get(side).content(), RecordContent.ABSENT);
      instant(conflict.versions().get(side).at());
    }
    // Ledgers of format 3 end here, and their conflicts must keep their revisions.
    if (conflict.onNumber()) {
      flag(true);
    }
  }

  void result(WriteResult result) {
    each(
        result.deviations(),
        deviation -> {
          field(deviation.field());
          content(deviation.held(), RecordContent.ABSENT);
          flag(deviation.storeGenerated());
        });
    each(result.rowKey() == null ? List.of() : List.of(result.rowKey()), this::key);
    keys(result.keyChanges().keys());
  }
}
