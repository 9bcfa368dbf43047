package io.twinbase.standin.couchbase;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.couchbase.mock.BucketConfiguration;
import com.couchbase.mock.CouchbaseBucket;
import com.couchbase.mock.CouchbaseMock;
import com.couchbase.mock.memcached.Item;
import com.couchbase.mock.memcached.KeySpec;
import com.couchbase.mock.memcached.MemcachedServer;
import com.couchbase.mock.memcached.VBucketStore;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds documents in CouchbaseMock, and adds what a real data node has: a change history, a
 * timestamp in each CAS, system attributes that survive a replace, and expiry. Callers must
 * synchronize on this object.
 */
final class FakeCouchbaseDataNode {
  static final int PARTITIONS = 16;

  final FakeCouchbaseCollectionManifest manifest = new FakeCouchbaseCollectionManifest();
  final List<FakeVBucketHistory> partitions =
      Stream.generate(FakeVBucketHistory::new).limit(PARTITIONS).toList();
  final MemcachedServer mock;

  private final VBucketStore store;
  private final Map<KeySpec, byte[]> attributes = new HashMap<>();
  private long lastCas;

  /** Whether the write that CouchbaseMock is now processing removes the document's expiry. */
  volatile boolean clearsExpiry;

  private Map<KeySpec, Item> persisted = Map.of();
  private List<Integer> persistedLogs = List.of();

  FakeCouchbaseDataNode(String bucket, String password) throws IOException {
    BucketConfiguration settings = new BucketConfiguration();
    settings.name = bucket;
    settings.password = password;
    settings.hostname = "127.0.0.1";
    settings.numNodes = 1;
    settings.numReplicas = 0;
    settings.numVBuckets = PARTITIONS;
    // The mock as a whole is not started, since its HTTP port would listen on every interface.
    mock = new CouchbaseBucket(new CouchbaseMock(0, List.of()), settings).getServers()[0];
    store = mock.getStorage().getCache((short) 0);
    store.onItemMutated = (same, item, at) -> changed(item, FakeDcpStream.MUTATION);
    store.onItemDelete =
        (same, item, at) ->
            changed(item, hasExpired(item) ? FakeDcpStream.EXPIRATION : FakeDcpStream.DELETION);
    mock.setDaemon(true);
    mock.start();
  }

  /**
   * Encodes a key as hex, because CouchbaseMock would decode it in the JVM's default character set.
   */
  static byte[] encodeKey(byte[] key) {
    return HexFormat.of().formatHex(key).getBytes(UTF_8);
  }

  private static boolean hasExpired(Item item) {
    return item.getExpiryTime() != 0 && item.getExpiryTimeInMillis() <= System.currentTimeMillis();
  }

  private void changed(Item item, int opcode) {
    lastCas = Math.max(lastCas + 1, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
    set(item, "cas", lastCas);
    if (clearsExpiry) {
      item.setExpiryTime(0);
    }
    if (opcode != FakeDcpStream.MUTATION) {
      attributes.remove(item.getKeySpec());
    } else if (item.getXattr() != null) {
      attributes.put(item.getKeySpec(), item.getXattr());
    } else {
      set(item, "xattr", attributes.get(item.getKeySpec()));
    }
    byte[] key = HexFormat.of().parseHex(item.getKeySpec().key);
    partitions
        .get(item.getKeySpec().vbId)
        .log
        .add(
            new FakeVBucketHistory.Entry(
                opcode,
                FakeCouchbaseCollectionManifest.collectionOf(key),
                key,
                lastCas,
                0,
                MemcachedPacket.NOTHING));
  }

  private static void set(Item item, String name, @Nullable Object value) {
    try {
      Field field = Item.class.getDeclaredField(name);
      field.setAccessible(true);
      field.set(item, value);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  /**
   * Expires the documents that are due by reading them, because CouchbaseMock expires a document
   * only on access.
   */
  void expire() {
    store.getMap().values().stream()
        .filter(item -> item.getExpiryTime() != 0)
        .map(Item::getKeySpec)
        .toList()
        .forEach(store::get);
  }

  /** Returns the documents of a collection, sorted by id. */
  SortedMap<String, byte[]> documents(int collection) {
    expire();
    SortedMap<String, byte[]> documents = new TreeMap<>();
    store
        .getMap()
        .forEach(
            (spec, item) -> {
              byte[] key = HexFormat.of().parseHex(spec.key);
              if (FakeCouchbaseCollectionManifest.collectionOf(key) == collection) {
                documents.put(
                    new String(
                        key,
                        FakeCouchbaseCollectionManifest.prefixOf(key),
                        key.length - FakeCouchbaseCollectionManifest.prefixOf(key),
                        UTF_8),
                    item.getValue());
              }
            });
    return documents;
  }

  void addScope(String name) {
    int id = manifest.addScope(name).id();
    announce(3, -1, name, ByteBuffer.allocate(12).putLong(manifest.version()).putInt(id));
  }

  void addCollection(FakeCouchbaseCollectionManifest.Scope scope, String name) {
    int id = manifest.addCollection(scope, name);
    announce(
        0,
        id,
        name,
        ByteBuffer.allocate(16).putLong(manifest.version()).putInt(scope.id()).putInt(id));
  }

  void drop(FakeCouchbaseCollectionManifest.Scope scope, String name) {
    int id = manifest.drop(scope, name);
    store
        .getMap()
        .keySet()
        .removeIf(
            spec ->
                FakeCouchbaseCollectionManifest.collectionOf(HexFormat.of().parseHex(spec.key))
                    == id);
    announce(
        1,
        id,
        "",
        ByteBuffer.allocate(16).putLong(manifest.version()).putInt(scope.id()).putInt(id));
  }

  private void announce(int event, int collection, String name, ByteBuffer value) {
    partitions.forEach(
        partition ->
            partition.log.add(
                new FakeVBucketHistory.Entry(
                    FakeDcpStream.SYSTEM_EVENT,
                    collection,
                    name.getBytes(UTF_8),
                    0,
                    event,
                    MemcachedPacket.whole(value))));
  }

  /** Stops simulated persistence. From now on, only durable writes reach the disk. */
  void pausePersistence() {
    persisted = new HashMap<>(store.getMap());
    persistedLogs =
        new ArrayList<>(partitions.stream().map(partition -> partition.log.size()).toList());
  }

  /**
   * Persists a partition, because a durable write also persists all earlier writes in its
   * partition.
   */
  void persist(int partition) {
    if (!persistedLogs.isEmpty()) {
      persisted.keySet().removeIf(spec -> spec.vbId == partition);
      store
          .getMap()
          .forEach(
              (spec, item) -> {
                if (spec.vbId == partition) {
                  persisted.put(spec, item);
                }
              });
      persistedLogs.set(partition, partitions.get(partition).log.size());
    }
  }

  void crash() {
    store.getMap().clear();
    store.getMap().putAll(persisted);
    for (int i = 0; i < PARTITIONS; i++) {
      List<FakeVBucketHistory.Entry> log = partitions.get(i).log;
      log.subList(persistedLogs.get(i), log.size()).clear();
      partitions.get(i).branch();
    }
    persistedLogs = List.of();
  }
}
