package io.twinbase.ledger;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads what {@link LedgerEncoder} wrote, method for method. */
final class LedgerDecoder {
  private static final ValueTypeTag[] TAGS = ValueTypeTag.values();
  private static final LedgerEncoder.Edit[] EDITS = LedgerEncoder.Edit.values();

  private final ByteBuffer in;

  private final ColumnListDictionary columnLists;

  private LedgerDecoder(byte[] bytes, ColumnListDictionary columnLists) {
    in = ByteBuffer.wrap(bytes);
    this.columnLists = columnLists;
  }

  static <T> T readChecksummed(
      byte[] bytes, ColumnListDictionary columnLists, Function<LedgerDecoder, T> reading) {
    return read(bytes, columnLists, in -> reading.apply(in.verifyChecksum()));
  }

  private LedgerDecoder verifyChecksum() {
    int size = in.limit() - Integer.BYTES;
    CRC32C sum = new CRC32C();
    sum.update(in.array(), 0, size);
    if (in.getInt(size) != (int) sum.getValue()) {
      throw new IllegalArgumentException("The entry's checksum is wrong");
    }
    in.limit(size);
    return this;
  }

  static <T> T read(byte[] bytes, Function<LedgerDecoder, T> reading) {
    return read(bytes, ColumnListDictionary.NONE, reading);
  }

  private static <T> T read(
      byte[] bytes, ColumnListDictionary columnLists, Function<LedgerDecoder, T> reading) {
    try {
      return reading.apply(new LedgerDecoder(bytes, columnLists));
    } catch (RuntimeException e) {
      throw LedgerConnection.damaged("The ledger is damaged: an entry cannot be read.", e);
    }
  }

  boolean hasMore() {
    return in.hasRemaining();
  }

  Map<String, String> names() {
    return pairs(this::text, this::text);
  }

  long number() {
    long bits = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      bits |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return (bits >>> 1) ^ -(bits & 1);
      }
    }
  }

  boolean flag() {
    return number() == 1;
  }

  <E> E constant(E[] constants) {
    return constants[(int) number()];
  }

  String text() {
    int length = Objects.checkIndex(Math.toIntExact(number()), in.remaining() + 1);
    in.position(in.position() + length);
    return new String(in.array(), in.position() - length, length, UTF_8);
  }

  byte[] blob() {
    byte[] bytes = new byte[Objects.checkIndex(Math.toIntExact(number()), in.remaining() + 1)];
    in.get(bytes);
    return bytes;
  }

  Instant instant() {
    return Instant.ofEpochSecond(number(), number());
  }

  <T> List<T> each(Supplier<T> reading) {
    long count = number();
    if (count < 2) {
      return count == 0 ? List.of() : List.of(reading.get());
    }
    List<T> items = new ArrayList<>();
    for (long left = count; left > 0; left--) {
      items.add(reading.get());
    }
    return items;
  }

  <K, V> Map<K, V> pairs(Supplier<K> key, Supplier<V> value) {
    long count = number();
    Map<K, V> pairs = count == 0 ? Map.of() : new LinkedHashMap<>();
    for (long left = count; left > 0; left--) {
      pairs.put(key.get(), value.get());
    }
    return pairs;
  }

  Key key() {
    return new Key(each(() -> flag() ? new Value.Int(in.getLong() ^ Long.MIN_VALUE) : value()));
  }

  Value value() {
    return switch (constant(TAGS)) {
      case NOTHING -> NULL;
      case FALSE -> new Value.Bool(false);
      case TRUE -> new Value.Bool(true);
      case INT -> new Value.Int(number());
      case WIDE_INT -> new Value.Int(number(), true);
      case DECIMAL -> new Value.Decimal(new BigDecimal(new BigInteger(blob()), (int) number()));
      case REAL -> new Value.Real(Double.longBitsToDouble(number()));
      case NON_FINITE -> Value.NonFinite.valueOf(text());
      case TEXT -> new Value.Text(text());
      case BYTES -> new Value.Bytes(blob());
      case DAY -> new Value.Day(LocalDate.ofEpochDay(number()));
      case TIME -> new Value.Time(instant());
      case ARRAY -> new Value.Array(each(this::value));
      case STRUCT -> new Value.Struct(pairs(this::text, this::value));
      case FOREIGN -> new Value.Foreign(text());
      case VERBATIM -> new Value.Verbatim(value());
      case INVALID -> new Value.Invalid(text(), text(), text(), flag());
      case PENDING -> new Value.Pending(text(), (int) number());
      case UTF16_TEXT ->
          new Value.Text(String.join("", each(() -> String.valueOf((char) number()))));
    };
  }

  RowPath path() {
    List<RowPath.Step> steps = each(() -> new RowPath.Step(text(), key()));
    return steps.isEmpty() ? RowPath.ROOT : new RowPath(steps);
  }

  FieldPath field() {
    return new FieldPath(path(), text());
  }

  RecordContent content(RecordContent base) {
    RecordContent.Editor content = null;
    for (LedgerEncoder.Edit edit = constant(EDITS);
        edit != LedgerEncoder.Edit.END;
        edit = constant(EDITS)) {
      content = content == null ? base.edit() : content;
      if (edit == LedgerEncoder.Edit.PUT) {
        content.put(path(), row());
      } else {
        content.remove(path());
      }
    }
    return content == null ? base : content.done();
  }

  RecordState state() {
    RecordContent first = content(RecordContent.ABSENT);
    RecordContent second = content(first);
    RecordContent merged = content(first);
    PerSide<RecordState.SideState> sideStates = new PerSide<>(sideState(first), sideState(second));
    SortedMap<FieldPath, PerSide<Instant>> openConflicts =
        sorted(pairs(this::field, () -> new PerSide<>(instant(), instant())));
    Map<RowPath, Key> assignedKeys = pairs(this::path, this::key);
    Side evicted = side();
    long bits = number();
    return new RecordState(
        merged,
        (bits & LedgerEncoder.KEY_REUSE_STATES_FOLLOW) == 0
            ? sideStates
            : new KeyReuseStateCodec(sideStates)
                .read(this, sideStates, (bits & LedgerEncoder.ADDED_ROWS_FOLLOW) != 0),
        openConflicts,
        assignedKeys,
        (bits & LedgerEncoder.ELEMENT_IDS_FOLLOW) == 0 ? Map.of() : elementIds(),
        evicted,
        (bits & LedgerEncoder.EXEMPT) != 0,
        (bits & LedgerEncoder.LOGS_UNMAPPED) != 0,
        (bits & LedgerEncoder.DERIVED_UNEDITED) != 0);
  }

  Map<RowPath, Value> elementIds() {
    return pairs(this::path, this::value);
  }

  @Nullable Side side() {
    return flag() ? constant(Side.values()) : null;
  }

  private static <K, V> SortedMap<K, V> sorted(Map<K, V> pairs) {
    return pairs.isEmpty() ? Collections.emptySortedMap() : new TreeMap<>(pairs);
  }

  Row row() {
    int number = (int) number();
    RowColumnNames header =
        number == ColumnListDictionary.UNLISTED
            ? RowColumnNames.of(each(this::text))
            : columnLists.get(number);
    Value[] values = new Value[header.size()];
    Arrays.setAll(values, unused -> value());
    return header.row(values);
  }

  private RecordState.SideState sideState(RecordContent lastRead) {
    return new RecordState.SideState(
        lastRead,
        instant(),
        sorted(
            pairs(
                this::field,
                () ->
                    new PendingChange(constant(PendingChange.Origin.values()), instant(), flag()))),
        flag());
  }

  Conflict conflict() {
    return new Conflict(
        constant(Conflict.Kind.values()),
        field(),
        side(),
        PerSide.from(side -> new Conflict.Version(content(RecordContent.ABSENT), instant())),
        in.hasRemaining() && flag());
  }

  WriteResult result() {
    return new WriteResult(
        each(() -> new WriteResult.Deviation(field(), content(RecordContent.ABSENT), flag())),
        each(this::key).stream().findFirst().orElse(null),
        new EmbeddedRowKeyChanges(pairs(this::path, this::key)),
        Map.of());
  }
}
