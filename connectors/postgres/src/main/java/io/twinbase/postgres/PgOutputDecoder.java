package io.twinbase.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Turns the messages of pgoutput, protocol version 1, into feed events. Only keys are decoded,
 * except for tables with a journal, which needs row images.
 */
final class PgOutputDecoder {
  static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

  private final Map<String, Dataset> datasets = new HashMap<>();
  private final LongFunction<List<String>> findTables;
  private final Map<String, List<Column>> imaged;
  private final IntConsumer awaitVisible;
  private final Map<Integer, List<String>> columns = new HashMap<>();
  private final Map<Integer, List<String>> tables = new HashMap<>();
  private final OwnCommitTracker commits;
  private final OwnTransactionWalMarker origin;
  private final WalReinsertDetectionBuffer held = new WalReinsertDetectionBuffer();
  private OwnCommitTracker.@Nullable Commit ours;
  private @Nullable Instant committedAt;
  private @Nullable String transaction;
  private long reached;
  private long commit;
  private boolean imagesOpen;
  private FeedEvent.Author author = FeedEvent.Author.UNKNOWN;

  /**
   * Creates a decoder. {@code findTables} names the watched tables that a relation belongs to.
   * {@code awaitVisible} returns once the transaction with the given ID is visible to readers.
   */
  PgOutputDecoder(
      List<Dataset> watched,
      Map<String, List<Column>> imaged,
      LongFunction<List<String>> findTables,
      OwnCommitTracker commits,
      OwnTransactionWalMarker origin,
      long start,
      IntConsumer awaitVisible) {
    this.commits = commits;
    this.origin = origin;
    this.imaged = imaged;
    watched.forEach(dataset -> datasets.put(dataset.name(), dataset));
    this.findTables = findTables;
    this.awaitVisible = awaitVisible;
    reached = start;
  }

  /** Returns the position after the last complete transaction. */
  long reached() {
    return reached;
  }

  /** Whether the decoder has emitted row images from beyond {@link #reached}. */
  boolean hasOpenImages() {
    return imagesOpen;
  }

  /** Forgets the open transaction, because a new stream begins at a later position. */
  void skipTo(long start, Consumer<FeedEvent> sink) {
    held.release(sink);
    reached = start;
    committedAt = null;
    imagesOpen = false;
  }

  void tablesChanged() {
    tables.clear();
  }

  void read(WalStream.Message message, Consumer<FeedEvent> sink) {
    if (message instanceof WalStream.Data data) {
      OwnCommitTracker.Commit own = ours;
      boolean isOwnWrite = own != null && data.lsn() != 0 && data.lsn() < own.end();
      for (FeedEvent event : decode(data.pgoutput())) {
        held.add(
            isOwnWrite && event instanceof FeedEvent.Change change
                ? new FeedEvent.OwnWrite(requireNonNull(own).batch(), change)
                : event,
            sink);
      }
      if (committedAt == null) {
        held.release(sink);
      }
    } else if (message instanceof WalStream.KeepAlive keepAlive && committedAt == null) {
      // Keep-alives are what advances the replication slot while the published tables are idle.
      reached = Math.max(reached, keepAlive.lsn());
    }
  }

  /**
   * Decodes a message. A message that cannot be decoded would fail again after a restart, so it is
   * reported as lost history, which causes a reconciliation scan.
   */
  private List<FeedEvent> decode(ByteBuffer message) {
    List<FeedEvent> events = new ArrayList<>(2);
    try {
      read(message, events::add);
      return events;
    } catch (Problem | StoreRefusedException fromTheServer) {
      throw fromTheServer;
    } catch (RuntimeException e) {
      return List.of(
          new FeedEvent.HistoryLost(
              "a message of its WAL cannot be decoded (" + e.getClass().getSimpleName() + ")"));
    }
  }

  private void read(ByteBuffer in, Consumer<FeedEvent> sink) {
    byte type = in.get();
    switch (type) {
      case 'B' -> {
        commit = in.getLong();
        committedAt = EPOCH.plus(in.getLong(), ChronoUnit.MICROS);
        int xid = in.getInt();
        awaitVisible.accept(xid);
        transaction = Integer.toUnsignedString(xid);
        ours = commits.get(xid).orElse(null);
        author = ours == null ? origin.defaultAuthor() : FeedEvent.Author.THIS_SYNC;
      }
      case 'C' -> {
        reached = in.getLong(in.position() + Byte.BYTES + Long.BYTES);
        imagesOpen = false;
        committedAt = null;
      }
      case 'M' -> message(in);
      case 'R' -> relation(in);
      case 'I', 'U', 'D' -> change(type, in, sink);
      case 'T' -> {
        int count = in.getInt();
        in.get();
        for (int i = 0; i < count; i++) {
          tablesOf(in.getInt()).forEach(table -> sink.accept(new FeedEvent.DatasetWiped(table)));
        }
      }
      // Origin and type messages are not needed.
      case 'O', 'Y' -> {}
      default ->
          datasets.keySet().forEach(table -> sink.accept(new FeedEvent.DatasetInvalidated(table)));
    }
  }

  /**
   * Reads a logical decoding message, whose fields are the flags, position, prefix, content length
   * and content.
   */
  private void message(ByteBuffer in) {
    in.position(in.position() + Byte.BYTES + Long.BYTES);
    String prefix = string(in);
    in.getInt();
    if (origin.matches(prefix, UTF_8.decode(in).toString())) {
      author = FeedEvent.Author.THIS_SYNC;
    }
  }

  private void relation(ByteBuffer in) {
    int relation = in.getInt();
    string(in);
    string(in);
    in.get();
    List<String> names = new ArrayList<>();
    for (int left = in.getShort(); left > 0; left--) {
      in.get();
      names.add(string(in));
      in.getLong();
    }
    columns.put(relation, names);
  }

  private List<String> tablesOf(int relation) {
    return tables.computeIfAbsent(relation, oid -> findTables.apply(Integer.toUnsignedLong(oid)));
  }

  /**
   * Reads an insert, update or delete. An update carries its old row first if the key changed or is
   * stored out of line (TOAST).
   */
  private void change(byte type, ByteBuffer in, Consumer<FeedEvent> sink) {
    int relation = in.getInt();
    List<String> names = requireNonNull(columns.get(relation));
    PgOutputTuple first = new PgOutputTuple(names, in, null);
    PgOutputTuple last = in.hasRemaining() ? new PgOutputTuple(names, in, first) : null;
    Instant at = requireNonNull(committedAt);
    for (String table : tablesOf(relation)) {
      Dataset dataset = requireNonNull(datasets.get(table));
      Optional<Key> before = first.key(dataset);
      Optional<Key> after = last == null ? before : last.key(dataset);
      if (before.isEmpty() || after.isEmpty()) {
        sink.accept(new FeedEvent.DatasetInvalidated(table));
        continue;
      }
      boolean rekeyed = !before.equals(after);
      if (rekeyed) {
        emit(
            new FeedEvent.Change(table, before.get(), FeedEvent.Kind.REKEYED, at, transaction),
            false,
            first,
            sink);
      }
      emit(
          new FeedEvent.Change(
                  table,
                  after.get(),
                  type == 'D' ? FeedEvent.Kind.DELETED : FeedEvent.Kind.TOUCHED,
                  at,
                  transaction)
              .withColumns(last == null || rekeyed ? null : last.changedSince(first)),
          rekeyed || type == 'I',
          requireNonNullElse(last, first),
          sink);
    }
  }

  private void emit(
      FeedEvent.Change change, boolean isNew, PgOutputTuple row, Consumer<FeedEvent> sink) {
    sink.accept(change);
    List<Column> wanted = imaged.get(change.dataset());
    if (wanted != null) {
      imagesOpen = true;
      try {
        sink.accept(
            new FeedEvent.Image(
                change,
                isNew,
                change.kind() == FeedEvent.Kind.TOUCHED ? row.image(wanted) : null,
                LogSequenceNumber.valueOf(commit).asString(),
                author));
      } catch (ValueMismatchException e) {
        sink.accept(new FeedEvent.ImageLost(change.dataset(), e.reason()));
      }
    }
  }

  private static String string(ByteBuffer in) {
    int start = in.position();
    int end = start;
    while (in.get() != 0) {
      end++;
    }
    return UTF_8.decode(in.slice(start, end - start)).toString();
  }
}
