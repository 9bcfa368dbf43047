package io.twinbase.spi.nontransactional;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A store in memory that changes one record at a time, with claims and proofs as in HBase. A write
 * adds one to its record, so a lost or repeated write shows. Each client has a hook that runs
 * before and after every atomic step, and with which a test crashes or pauses that client.
 */
final class SingleRecordStore {
  static final List<Integer> RECORDS = List.of(0, 1, 2);

  record Intent(int id, List<Integer> records) {}

  /** The records that an application has changed since they were read, so that a write misses. */
  final Set<Integer> editedSinceRead = new HashSet<>();

  StoredReceipt<Intent> receipt = StoredReceipt.absent();
  int receiptWrites;

  private final boolean lastingProofs;
  private final Map<Integer, Integer> counts = new HashMap<>();
  private final Map<Integer, Integer> claims = new HashMap<>();
  private final Map<Integer, Integer> proofs = new HashMap<>();
  private final List<Runnable> sentWrites = new ArrayList<>();
  private int batches;

  SingleRecordStore(boolean lastingProofs) {
    this.lastingProofs = lastingProofs;
  }

  List<Integer> counts() {
    return RECORDS.stream().map(record -> counts.getOrDefault(record, 0)).toList();
  }

  /**
   * Delivers every write that was ever sent, as a slow network may do after its sender has died.
   */
  void deliverLateWrites() {
    sentWrites.forEach(Runnable::run);
  }

  private static <T> T step(Runnable hook, Supplier<T> action) {
    hook.run();
    T result = action.get();
    hook.run();
    return result;
  }

  private static void run(Runnable hook, Runnable action) {
    hook.run();
    action.run();
    hook.run();
  }

  private Set<Integer> withoutProof(Intent intent) {
    return IntStream.range(0, intent.records().size())
        .filter(position -> proofs.getOrDefault(intent.records().get(position), 0) != intent.id())
        .boxed()
        .collect(Collectors.toSet());
  }

  ReceiptStorage<Intent> storage(Runnable hook) {
    return new ReceiptStorage<>() {
      @Override
      public void createContainer() {}

      @Override
      public StoredReceipt<Intent> read() {
        return step(hook, () -> receipt);
      }

      @Override
      public boolean compareAndSet(StoredReceipt<Intent> expected, StoredReceipt<Intent> next) {
        return step(hook, () -> replaceReceipt(expected, next));
      }

      @Override
      public Set<Integer> abortUncommitted(Intent intent) {
        intent.records().forEach(record -> run(hook, () -> claims.remove(record)));
        return step(hook, () -> withoutProof(intent));
      }
    };
  }

  /** Compares as little as {@link ReceiptStorage#compareAndSet} allows. */
  private boolean replaceReceipt(StoredReceipt<Intent> expected, StoredReceipt<Intent> next) {
    if (!receipt.epoch().equals(expected.epoch()) || receipt.batch() != expected.batch()) {
      return false;
    }
    receipt =
        next.equals(expected.withEpoch(next.epoch())) ? receipt.withEpoch(next.epoch()) : next;
    receiptWrites++;
    return true;
  }

  ConditionalWriteBatch<Intent> batch(List<Integer> records, Runnable hook) {
    Intent intent = new Intent(++batches, records);
    Set<Integer> stale = Set.copyOf(editedSinceRead);
    return new ConditionalWriteBatch<>() {
      @Override
      public Intent prepare() {
        records.forEach(record -> run(hook, () -> claims.put(record, intent.id())));
        return intent;
      }

      @Override
      public Set<Integer> apply() {
        for (int record : records) {
          Runnable write =
              () -> {
                if (!stale.contains(record) && claims.remove(record, intent.id())) {
                  counts.merge(record, 1, Integer::sum);
                  proofs.put(record, intent.id());
                }
              };
          run(hook, () -> sentWrites.add(write));
          run(hook, write);
        }
        return withoutProof(intent);
      }

      @Override
      public boolean leavesLastingProofs() {
        return lastingProofs;
      }

      @Override
      public void cleanUp(Set<Integer> missed) {
        records.forEach(record -> run(hook, () -> proofs.remove(record)));
      }
    };
  }
}
