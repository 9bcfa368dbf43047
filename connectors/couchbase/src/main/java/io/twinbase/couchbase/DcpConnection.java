package io.twinbase.couchbase;

import com.couchbase.client.core.env.NetworkResolution;
import com.couchbase.client.dcp.Client;
import com.couchbase.client.dcp.config.DcpControl;
import com.couchbase.client.dcp.highlevel.CollectionCreated;
import com.couchbase.client.dcp.highlevel.CollectionDropped;
import com.couchbase.client.dcp.highlevel.DatabaseChangeListener;
import com.couchbase.client.dcp.highlevel.Deletion;
import com.couchbase.client.dcp.highlevel.DocumentChange;
import com.couchbase.client.dcp.highlevel.FailoverLog;
import com.couchbase.client.dcp.highlevel.Mutation;
import com.couchbase.client.dcp.highlevel.Rollback;
import com.couchbase.client.dcp.highlevel.SeqnoAdvanced;
import com.couchbase.client.dcp.highlevel.StreamEnd;
import com.couchbase.client.dcp.highlevel.StreamFailure;
import com.couchbase.client.dcp.highlevel.internal.DatabaseChangeEvent;
import io.twinbase.core.Problem;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A connection that streams the keys of a bucket's changes, without their values, over the Database
 * Change Protocol (DCP). Flow control limits the server to the pace at which {@link #next} is
 * called.
 *
 * @see <a href="https://github.com/couchbase/kv_engine/blob/master/docs/dcp/README.md">The
 *     protocol</a>
 */
final class DcpConnection implements AutoCloseable {
  private static final int WINDOW_BYTES = 1 << 20;
  private static final int NOOP_SECONDS = 20;

  final Client client;
  private final CouchbaseErrorTranslator errorTranslator;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final BlockingQueue<DatabaseChangeEvent> events = new LinkedBlockingQueue<>();

  /** Streams one collection, or the whole bucket if {@code keyspace} is null. */
  DcpConnection(CouchbaseBucketConnection bucketConnection, @Nullable CouchbaseKeyspace keyspace) {
    errorTranslator = bucketConnection.errorTranslator;
    CouchbaseUrl address = bucketConnection.address;
    client =
        errorTranslator.call(
            () ->
                Client.builder()
                    .connectionString(address.nodes)
                    .networkResolution(NetworkResolution.valueOf(address.network))
                    .bucket(address.bucket)
                    .credentials(address.user, address.password)
                    .securityConfig(
                        tls ->
                            Optional.ofNullable(address.authority).ifPresent(tls::trustCertificate))
                    .userAgent("twinbase", "1")
                    .collectionsAware(true)
                    .collectionNames(
                        Stream.ofNullable(keyspace).map(CouchbaseKeyspace::toString).toList())
                    .noValue(true)
                    .flowControl(WINDOW_BYTES)
                    .controlParam(DcpControl.Names.SET_NOOP_INTERVAL, NOOP_SECONDS)
                    .controlParam(DcpControl.Names.ENABLE_EXPIRY_OPCODE, true)
                    .socketConnectTimeout(CouchbaseBucketConnection.PATIENCE.toMillis())
                    .bootstrapTimeout(CouchbaseBucketConnection.PATIENCE)
                    .build());
    client.nonBlockingListener(new ChangeCollector());
    try {
      await(client.connect());
    } catch (Problem e) {
      close();
      throw e;
    }
  }

  /** Waits for a request with a timeout, because the DCP client would retry forever. */
  <T> Optional<T> await(Mono<T> request) {
    return errorTranslator.call(
        () -> request.blockOptional(CouchbaseBucketConnection.PATIENCE.plusSeconds(5)));
  }

  /** The highest sequence number of each partition (vBucket). */
  long[] heads() {
    long[] heads = new long[client.numPartitions()];
    await(client.getSeqnos().doOnNext(head -> heads[head.partition()] = head.seqno()).then());
    return heads;
  }

  /**
   * Whether the event is about this collection. The event names its scope only by id. If the
   * client's manifest no longer has the collection, its name alone decides.
   */
  boolean isOf(CollectionCreated created, CouchbaseKeyspace keyspace) {
    return created.getCollectionName().equals(keyspace.collection())
        && Optional.ofNullable(
                client
                    .sessionState()
                    .get(created.getVbucket())
                    .getCollectionsManifest()
                    .getCollection(created.getCollectionId()))
            .map(collection -> collection.scope().name().equals(keyspace.scope()))
            .orElse(true);
  }

  /** The next event, or empty if none arrives in time. */
  Optional<DatabaseChangeEvent> next(Duration patience) {
    try {
      DatabaseChangeEvent event = events.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
      if (event instanceof StreamFailure failure) {
        throw errorTranslator.problem(failure.getCause());
      } else if (event instanceof DocumentChange change) {
        change.flowControlAck();
      }
      return Optional.ofNullable(event);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw errorTranslator.problem(e);
    }
  }

  @Override
  public void close() {
    // A second disconnect would wait for threads that have already ended.
    if (!closed.getAndSet(true)) {
      try {
        client.disconnect().block(Duration.ofSeconds(5));
      } catch (RuntimeException neverConnected) {
        // The client's threads end by themselves, and this exception must not hide the original
        // failure.
      }
    }
  }

  private final class ChangeCollector implements DatabaseChangeListener {
    @Override
    public void onMutation(Mutation mutation) {
      events.add(mutation);
    }

    @Override
    public void onDeletion(Deletion deletion) {
      events.add(deletion);
    }

    @Override
    public void onSeqnoAdvanced(SeqnoAdvanced advanced) {
      events.add(advanced);
    }

    @Override
    public void onCollectionDropped(CollectionDropped dropped) {
      events.add(dropped);
    }

    @Override
    public void onCollectionCreated(CollectionCreated created) {
      events.add(created);
    }

    @Override
    public void onRollback(Rollback rollback) {
      events.add(rollback);
    }

    @Override
    public void onFailoverLog(FailoverLog log) {
      events.add(log);
    }

    @Override
    public void onStreamEnd(StreamEnd end) {
      events.add(end);
    }

    @Override
    public void onFailure(StreamFailure failure) {
      events.add(failure);
    }
  }
}
