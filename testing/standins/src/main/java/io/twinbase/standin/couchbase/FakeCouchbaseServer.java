package io.twinbase.standin.couchbase;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A fake Couchbase server on loopback, with one node and one bucket. CouchbaseMock keeps the
 * documents, and the features that it lacks are implemented here from the protocol's documentation.
 * A test against this server shows that Couchbase's own clients and the connector work together. It
 * does not show how a real server behaves.
 */
public final class FakeCouchbaseServer implements AutoCloseable {
  public static final String BUCKET = "app";

  private static final String PASSWORD = "stand-in";
  private static final int MUTATE_IN = 0xd1;

  private final FakeCouchbaseDataNode node = new FakeCouchbaseDataNode(BUCKET, PASSWORD);
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final HttpServer http =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final ScheduledExecutorService pager =
      Executors.newSingleThreadScheduledExecutor(FakeCouchbaseServer::daemon);
  private final List<FakeCouchbaseConnection> connections = new CopyOnWriteArrayList<>();
  private final Queue<Runnable> delayedWrites = new ConcurrentLinkedQueue<>();
  private final AtomicInteger toDelay = new AtomicInteger();

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until shutdown.
  public FakeCouchbaseServer() throws IOException {
    http.createContext("/", new FakeCouchbaseHttpServices(this, node));
    http.start();
    daemon(this::accept).start();
    pager.scheduleWithFixedDelay(
        () -> {
          synchronized (node) {
            node.expire();
            stream();
          }
        },
        1,
        1,
        TimeUnit.SECONDS);
  }

  static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "couchbase-stand-in");
    thread.setDaemon(true);
    return thread;
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        FakeCouchbaseConnection connection =
            new FakeCouchbaseConnection(this, node, listener.accept());
        connections.removeIf(FakeCouchbaseConnection::isClosed);
        connections.add(connection);
        daemon(connection).start();
      } catch (IOException closed) {
        // The loop ends.
      }
    }
  }

  /**
   * Returns the store URL. CouchbaseMock uses the bucket's name as the user. The URL names the
   * manager's port, because clients would otherwise try the default port.
   */
  public String url() {
    return "couchbase://"
        + BUCKET
        + ":"
        + PASSWORD
        + "@127.0.0.1:"
        + listener.getLocalPort()
        + "=kv,127.0.0.1:"
        + http.getAddress().getPort()
        + "=manager/"
        + BUCKET;
  }

  String topology(boolean ofBucket) {
    int port = listener.getLocalPort();
    String cluster =
"""
"rev": 1, "revEpoch": 1, "clusterCapabilitiesVer": [1, 0], "clusterCapabilities": {},
"nodesExt": [{"thisNode": true, "hostname": "127.0.0.1", "services": {"kv": %1$d, "mgmt": %2$d, "n1ql": %2$d}}]
"""
            .formatted(port, http.getAddress().getPort());
    return !ofBucket
        ? "{" + cluster + "}"
        :
"""
{%s, "name": "%s", "uuid": "1", "nodeLocator": "vbucket", "nodes": [{"hostname": "127.0.0.1:%d", "ports": {"direct": %d}}],
"bucketCapabilities": ["collections", "durableWrite", "couchapi", "dcp", "cbhello", "touch", "cccp", "nodesExt", "xattr"],
"vBucketServerMap": {"hashAlgorithm": "CRC", "numReplicas": 0, "serverList": ["127.0.0.1:%d"], "vBucketMap": %s}}
"""
            .formatted(
                cluster,
                BUCKET,
                http.getAddress().getPort(),
                port,
                port,
                Collections.nCopies(FakeCouchbaseDataNode.PARTITIONS, "[0]"));
  }

  void stream() {
    connections.forEach(FakeCouchbaseConnection::stream);
  }

  void admit(MemcachedPacket request, Runnable serving) {
    if (request.opcode() == MUTATE_IN
        && toDelay.getAndUpdate(count -> Math.max(0, count - 1)) > 0) {
      delayedWrites.add(serving);
    } else {
      serving.run();
    }
  }

  /**
   * Holds back the given number of sub-document writes until {@link #releaseDelayedWrites} is
   * called.
   */
  public void delayWrites(int writes) {
    toDelay.set(writes);
  }

  public int delayedWrites() {
    return delayedWrites.size();
  }

  public void releaseDelayedWrites() {
    while (!delayedWrites.isEmpty()) {
      delayedWrites.remove().run();
    }
  }

  /** Runs some work, and then simulates a crash that loses the work's non-durable writes. */
  public void runThenLoseUndurableWrites(Runnable work) {
    synchronized (node) {
      node.pausePersistence();
    }
    work.run();
    synchronized (node) {
      connections.forEach(FakeCouchbaseConnection::close);
      connections.clear();
      node.crash();
    }
  }

  @Override
  public void close() throws IOException {
    pager.shutdown();
    http.stop(0);
    listener.close();
    connections.forEach(FakeCouchbaseConnection::close);
    node.mock.interrupt();
  }
}
