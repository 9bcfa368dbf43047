package io.twinbase.testkit.memory;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.CentralSyncServerStore;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ExpiryRule;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A database in memory, with a log, receipts and optimistic transactions. Like a real one, it can
 * log a commit before readers see it, and take a commit whose sender has gone.
 */
public final class MemoryServer {
  public final SequentialObjectIds objectIds = new SequentialObjectIds();

  /** The writer of all that goes through {@link #change}. */
  public static final String APPLICATION = "";

  /** The dataset under which the log has heartbeats. */
  static final String HEARTBEATS = "";

  /** The rules that it reports for every collection. A test removes the documents itself. */
  public volatile List<ExpiryRule> expiries = List.of();

  final MemoryServerFaultInjector faults;
  final Map<String, Table> tables = new TreeMap<>();
  private final List<Logged> log = new ArrayList<>();
  private final Map<String, Long> epochs = new HashMap<>();
  private final Map<String, BatchReceipt> receipts = new HashMap<>();
  private final Set<Integer> ends = new HashSet<>();
  private final Queue<Runnable> late = new ArrayDeque<>();
  private final Map<String, UnaryOperator<Row>> triggers = new HashMap<>();
  private UnaryOperator<ChangeFeed> feedDecorator = UnaryOperator.identity();
  private final Set<SimulatedServerLimitation> traits =
      EnumSet.noneOf(SimulatedServerLimitation.class);
  private final Set<SimulatedFaultOccurrence> incidents =
      EnumSet.noneOf(SimulatedFaultOccurrence.class);
  private final List<CommitListener> listeners = new ArrayList<>();
  private Consumer<MemoryServerContents> deferredCheck = contents -> {};
  private int retainedLogStart;
  private MemoryServerContents committed = new MemoryServerContents();
  private MemoryServerContents visible = committed;
  private int visibleLog;
  private final Map<String, Set<Key>> heldLocks = new HashMap<>();
  private long commits;
  private long transactions;
  private long lastKey = 1_000_000;

  /** Is told of each commit. */
  public interface CommitListener {
    /** The writer is {@link #APPLICATION}, or a store's. Neither snapshot may be changed. */
    void committed(String writer, MemoryServerContents before, MemoryServerContents after);
  }

  public MemoryServer(MemoryServerFaultInjector faults) {
    this.faults = faults;
  }

  public TableStore asTables(String writer) {
    return new MemoryTableStore(this, writer);
  }

  public DocumentStore asDocuments(String writer) {
    return has(SimulatedServerLimitation.NO_TRANSACTIONS)
        ? new MemoryDocumentStore(this, writer)
        : new MemoryMultiCollectionStore(this, writer);
  }

  /** The server of an offline client, which can be reached only while it is {@code online}. */
  public CentralSyncServerStore asAuthority(String writer, BooleanSupplier online) {
    return new MemoryCentralSyncServerStore(this, writer, online);
  }

  /** Must come before any store is opened. */
  public synchronized void enable(SimulatedServerLimitation trait) {
    traits.add(trait);
  }

  synchronized boolean has(SimulatedServerLimitation trait) {
    return traits.contains(trait);
  }

  synchronized void note(SimulatedFaultOccurrence incident) {
    incidents.add(incident);
  }

  public synchronized Set<SimulatedFaultOccurrence> incidents() {
    return EnumSet.copyOf(incidents);
  }

  public synchronized void addListener(CommitListener listener) {
    listeners.add(listener);
  }

  /** Drops the log so far, so that a feed which has not read all of it loses history. */
  public synchronized void purgeLog() {
    publish();
    retainedLogStart = log.size();
  }

  synchronized int retainedLogStart() {
    return retainedLogStart;
  }

  /**
   * Takes a backup of the data, the log and the receipts, as of a database file. The result
   * restores it, and must be run while no store is open.
   */
  public synchronized Runnable backUp() {
    MemoryServerContents data = committed;
    int logSize = log.size();
    Map<String, BatchReceipt> savedReceipts = new HashMap<>(receipts);
    return () -> restore(data, logSize, savedReceipts);
  }

  private synchronized void restore(
      MemoryServerContents data, int logSize, Map<String, BatchReceipt> savedReceipts) {
    late.clear();
    log.subList(logSize, log.size()).clear();
    ends.removeIf(end -> end > logSize);
    receipts.clear();
    receipts.putAll(savedReceipts);
    committed = data;
    publish();
  }

  /** Whether all constraints of its tables would hold for these contents. */
  public synchronized boolean accepts(MemoryServerContents contents) {
    return tables.values().stream().allMatch(contents::obeys);
  }

  public synchronized void define(Table table) {
    tables.put(table.name(), table);
  }

  /** Passes every row or document that a store inserts or updates through a function. */
  public synchronized void trigger(String table, UnaryOperator<Row> trigger) {
    triggers.put(table, trigger);
  }

  /** Passes every feed that a store opens through a function, which can make it go wrong. */
  public synchronized void decorateFeeds(UnaryOperator<ChangeFeed> decorator) {
    feedDecorator = decorator;
  }

  synchronized ChangeFeed decorated(ChangeFeed feed) {
    return feedDecorator.apply(feed);
  }

  public synchronized void generateKeysFrom(long first) {
    lastKey = first - 1;
  }

  /** Like a sequence, it gives no number twice. */
  public synchronized Value nextKey() {
    return new Value.Int(++lastKey);
  }

  synchronized Row triggered(String table, Row row) {
    return triggers.getOrDefault(table, UnaryOperator.identity()).apply(row);
  }

  /**
   * An application's transaction. It is in the log at once, and readers see it after {@link
   * #publish}.
   */
  public synchronized void change(Consumer<MemoryServerContents> transaction) {
    publish();
    MemoryServerContents next = committed.copy();
    transaction.accept(next);
    install(next, APPLICATION, 0);
  }

  public synchronized void publish() {
    visible = committed;
    visibleLog = log.size();
  }

  /** Lets one commit whose connection broke arrive. */
  public synchronized void deliverLateCommit() {
    Optional.ofNullable(late.poll()).ifPresent(Runnable::run);
  }

  /** A copy of all that has been committed. */
  public synchronized MemoryServerContents contents() {
    return committed.copy();
  }

  /** How many transactions of stores have landed. */
  public synchronized long commits() {
    return commits;
  }

  /** How many write transactions table stores have begun, whether or not they committed. */
  public synchronized long transactions() {
    return transactions;
  }

  synchronized void countTransaction() {
    transactions++;
  }

  /** From now on an application holds locks on exactly these rows of a table. */
  public synchronized void holdLocks(String table, Collection<Key> keys) {
    heldLocks.put(table, Set.copyOf(keys));
  }

  /** From now on a check sees what each commit of a store would leave, and may throw a refusal. */
  public synchronized void checkAtCommit(Consumer<MemoryServerContents> check) {
    deferredCheck = check;
  }

  synchronized Set<Key> lockedAmong(String table, Collection<Key> keys) {
    return keys.stream()
        .filter(heldLocks.getOrDefault(table, Set.of())::contains)
        .collect(Collectors.toSet());
  }

  synchronized MemoryServerContents read() {
    faults.beforeCall();
    faults.reading();
    return visible.copy();
  }

  synchronized MemoryServerContents snapshot() {
    faults.beforeCall();
    return visible.copy();
  }

  synchronized Optional<Logged> logged(int index) {
    int announced = has(SimulatedServerLimitation.ANNOUNCES_EARLY) ? log.size() : visibleLog;
    return index < announced ? Optional.of(log.get(index)) : Optional.empty();
  }

  synchronized boolean endsTransaction(int index) {
    return ends.contains(index + 1);
  }

  synchronized int logEnd() {
    return log.size();
  }

  synchronized int visibleLogEnd() {
    return visibleLog;
  }

  synchronized long raiseEpoch(String writer) {
    faults.beforeCall();
    return epochs.merge(writer, 1L, Long::sum);
  }

  /** Logs a transaction that changes no record. */
  synchronized void heartbeat(String writer) {
    faults.beforeCall();
    FeedEvent.Change change =
        new FeedEvent.Change(HEARTBEATS, Key.NONE, FeedEvent.Kind.TOUCHED, faults.now());
    log.add(new Logged(writer, 0, change, false, null));
    ends.add(log.size());
    publish();
  }

  synchronized boolean hasReceipt(String writer) {
    return epochs.containsKey(writer);
  }

  synchronized boolean removeReceipt(String writer) {
    receipts.remove(writer);
    return epochs.remove(writer) != null;
  }

  synchronized BatchReceipt receipt(String writer) {
    return receipts.getOrDefault(writer, BatchReceipt.NONE);
  }

  /** Commits unless something that the transaction locked or wrote has changed since it began. */
  synchronized BatchReceipt commit(
      OpenTransaction openTransaction, String writer, long epoch, BatchReceipt receipt) {
    faults.beforeCall();
    deferredCheck.accept(openTransaction.after());
    MemoryServerFaultInjector.CommitOutcome outcome = faults.commitOutcome();
    if (outcome == MemoryServerFaultInjector.CommitOutcome.LATE) {
      late.add(
          () -> {
            if (epochs.getOrDefault(writer, 0L) == epoch
                || has(SimulatedServerLimitation.IGNORES_FENCE)) {
              land(openTransaction, writer, receipt);
            }
          });
    } else if (epochs.getOrDefault(writer, 0L) != epoch) {
      throw Problem.superseded("The writer was fenced.", "Stop it.");
    } else if (outcome == MemoryServerFaultInjector.CommitOutcome.BUSY
        || !land(openTransaction, writer, receipt)) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BUSY, "another transaction came first");
    } else if (outcome == MemoryServerFaultInjector.CommitOutcome.LANDS) {
      return receipt(writer);
    }
    throw brokenConnection();
  }

  static Problem brokenConnection() {
    return Problem.unreachable("The connection broke.", "Connect again.", null);
  }

  private boolean land(OpenTransaction openTransaction, String writer, BatchReceipt receipt) {
    if (has(SimulatedServerLimitation.NO_TRANSACTIONS)) {
      receipts.put(writer, landOneByOne(openTransaction, writer, receipt));
    } else if (landAtomically(openTransaction, writer, receipt.batch())) {
      receipts.put(writer, receipt);
    } else {
      return false;
    }
    publish();
    commits++;
    return true;
  }

  private boolean landAtomically(OpenTransaction openTransaction, String writer, long batch) {
    Set<MemoryServerContents.Address> written =
        openTransaction.after().changesSince(openTransaction.before());
    if (Stream.concat(written.stream(), openTransaction.locked().stream())
        .anyMatch(address -> hasChangedSince(openTransaction, address))) {
      return false;
    }
    MemoryServerContents next = committed.copy();
    written.forEach(address -> next.set(address, openTransaction.after().at(address)));
    if (!accepts(next)) {
      return false;
    }
    install(next, writer, batch);
    return true;
  }

  /** A write misses if its document has changed, or if the batch is interrupted before its turn. */
  private BatchReceipt landOneByOne(
      OpenTransaction openTransaction, String writer, BatchReceipt receipt) {
    List<DocumentWrite> writes = openTransaction.writes();
    int tried = faults.writesBeforeInterruption(writes.size());
    Set<Integer> missed = new TreeSet<>();
    for (int index = 0; index < writes.size(); index++) {
      DocumentWrite write = writes.get(index);
      if (index >= tried || hasChangedSince(openTransaction, write.address())) {
        missed.add(index);
      } else {
        MemoryServerContents next = committed.copy();
        next.set(write.address(), write.document());
        install(next, writer, receipt.batch());
      }
    }
    if (!missed.isEmpty() && missed.size() < writes.size()) {
      note(SimulatedFaultOccurrence.BATCH_PARTLY_APPLIED);
    }
    return new BatchReceipt(receipt.batch(), receipt.body(), missed);
  }

  private boolean hasChangedSince(
      OpenTransaction openTransaction, MemoryServerContents.Address address) {
    return !Objects.equals(openTransaction.before().at(address), committed.at(address));
  }

  private void install(MemoryServerContents next, String writer, long batch) {
    Instant now = faults.now();
    MemoryServerContents before = committed;
    String transaction = Integer.toString(log.size());
    for (MemoryServerContents.Address address : next.changesSince(before)) {
      if (has(SimulatedServerLimitation.SILENT_CASCADES) && isDeletedByCascade(address, next)) {
        note(SimulatedFaultOccurrence.CASCADE_NOT_LOGGED);
        continue;
      }
      log.add(
          new Logged(
              writer,
              batch,
              new FeedEvent.Change(
                      address.dataset(),
                      address.key(),
                      next.at(address) == null ? FeedEvent.Kind.DELETED : FeedEvent.Kind.TOUCHED,
                      now,
                      transaction)
                  .withColumns(changedColumns(before.at(address), next.at(address))),
              before.at(address) == null,
              next.at(address)));
    }
    ends.add(log.size());
    committed = next;
    listeners.forEach(listener -> listener.committed(writer, before, next));
  }

  /** A row that goes together with its parent is taken to have gone by the parent's cascade. */
  private boolean isDeletedByCascade(
      MemoryServerContents.Address address, MemoryServerContents next) {
    Row row = committed.at(address);
    Table table = tables.get(address.dataset());
    return row != null
        && table != null
        && next.at(address) == null
        && table.foreignKeys().stream()
            .filter(key -> key.onDelete() == ForeignKey.Action.CASCADE)
            .anyMatch(
                key ->
                    !row.key(key.columns()).hasNull()
                        && !next.of(key.parent()).containsKey(row.key(key.columns())));
  }

  private static @Nullable List<String> changedColumns(@Nullable Row before, @Nullable Row after) {
    return before == null || after == null
        ? null
        : Stream.concat(before.values().keySet().stream(), after.values().keySet().stream())
            .distinct()
            .filter(name -> !Objects.equals(before.values().get(name), after.values().get(name)))
            .toList();
  }

  /** An entry of the log. */
  record Logged(
      String writer, long batch, FeedEvent.Change change, boolean isNew, @Nullable Row after) {}

  /** A put, or without a document a delete. */
  record DocumentWrite(MemoryServerContents.Address address, @Nullable Row document) {}

  /** An open transaction. */
  record OpenTransaction(
      MemoryServerContents before,
      MemoryServerContents after,
      Set<MemoryServerContents.Address> locked,
      List<DocumentWrite> writes) {
    OpenTransaction(MemoryServerContents before) {
      this(before, before.copy(), new HashSet<>(), new ArrayList<>());
    }
  }
}
