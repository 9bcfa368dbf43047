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
 * A connection that streams the keys of a bucket's changes, without their values. The server sends
 * only as much as has been taken from here.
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

  /** Without a {@code keyspace}, it is of the whole bucket. */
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

  /** The client tries again for ever. */
  <T> Optional<T> await(Mono<T> request) {
    return errorTranslator.call(
        () -> request.blockOptional(CouchbaseBucketConnection.PATIENCE.plusSeconds(5)));
  }

  /** The last number that each partition has given a change. */
  long[] heads() {
    long[] heads = new long[client.numPartitions()];
    await(client.getSeqnos().doOnNext(head -> heads[head.partition()] = head.seqno()).then());
    return heads;
  }

  /** The event has the scope as a number, which the client's manifest may have lost again. */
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

  /** Empty if nothing comes in time. */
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
    // A second call would wait for threads that have ended.
    if (!closed.getAndSet(true)) {
      try {
        client.disconnect().block(Duration.ofSeconds(5));
      } catch (RuntimeException neverConnected) {
        // Its threads end by themselves, and the fault that led here is the one to tell.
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
