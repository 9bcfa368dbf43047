package io.twinbase.couchbase;

import com.couchbase.client.core.error.CollectionExistsException;
import com.couchbase.client.core.error.CouchbaseException;
import com.couchbase.client.core.error.RequestCanceledException;
import com.couchbase.client.core.error.ScopeExistsException;
import com.couchbase.client.core.error.TimeoutException;
import com.couchbase.client.core.msg.kv.DurabilityLevel;
import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.ClusterOptions;
import com.couchbase.client.java.ReactiveCollection;
import io.twinbase.core.Problem;
import io.twinbase.spi.StoreSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection to one bucket, which also lists and creates the bucket's collections. */
final class CouchbaseBucketConnection implements AutoCloseable {
  /** The timeout of a request. After it, a write has either committed or been abandoned. */
  static final Duration PATIENCE = Duration.ofSeconds(15);

  private static final Logger LOG = LoggerFactory.getLogger(CouchbaseBucketConnection.class);

  final CouchbaseUrl address;
  final DurabilityLevel durability;
  final CouchbaseErrorTranslator errorTranslator;
  final Cluster cluster;
  private final Bucket bucket;
  private final Set<CouchbaseKeyspace> known = ConcurrentHashMap.newKeySet();

  /** A new client occasionally fails to open its bucket at all, so a second client is tried. */
  static CouchbaseBucketConnection open(
      StoreSettings settings, CouchbaseUrl address, DurabilityLevel durability) {
    try {
      return new CouchbaseBucketConnection(settings, address, durability);
    } catch (Problem problem) {
      if (problem.kind() != Problem.Kind.UNREACHABLE) {
        throw problem;
      }
      return new CouchbaseBucketConnection(settings, address, durability);
    }
  }

  private CouchbaseBucketConnection(
      StoreSettings settings, CouchbaseUrl address, DurabilityLevel durability) {
    this.address = address;
    this.durability = durability;
    errorTranslator = new CouchbaseErrorTranslator(settings);
    cluster =
        errorTranslator.call(
            () ->
                Cluster.connect(
                    address.nodes + address.options,
                    ClusterOptions.clusterOptions(address.user, address.password)
                        .environment(
                            environment -> {
                              environment.timeoutConfig(
                                  timeouts ->
                                      timeouts
                                          .kvTimeout(PATIENCE)
                                          .kvDurableTimeout(PATIENCE)
                                          .managementTimeout(Duration.ofSeconds(10)));
                              Optional.ofNullable(address.authority)
                                  .ifPresent(
                                      file ->
                                          environment.securityConfig(
                                              tls -> tls.trustCertificate(file)));
                            })));
    bucket = cluster.bucket(address.bucket);
    try {
      keyspaces();
    } catch (Problem e) {
      close();
      throw e;
    }
  }

  ReactiveCollection collection(CouchbaseKeyspace keyspace) {
    return bucket.scope(keyspace.scope()).collection(keyspace.collection()).reactive();
  }

  List<CouchbaseKeyspace> keyspaces() {
    List<CouchbaseKeyspace> all =
        errorTranslator.call(() -> bucket.collections().getAllScopes()).stream()
            .flatMap(
                scope ->
                    scope.collections().stream()
                        .map(collection -> new CouchbaseKeyspace(scope.name(), collection.name())))
            .toList();
    known.retainAll(all);
    known.addAll(all);
    return all;
  }

  /** Whether a collection gives each of its documents an expiry. */
  boolean hasMaxExpiry(CouchbaseKeyspace keyspace) {
    return errorTranslator.call(() -> bucket.collections().getAllScopes()).stream()
        .flatMap(scope -> scope.collections().stream())
        .filter(
            collection ->
                keyspace.equals(new CouchbaseKeyspace(collection.scopeName(), collection.name())))
        .anyMatch(collection -> collection.maxExpiry().compareTo(Duration.ZERO) > 0);
  }

  /**
   * Callers check this first, because the client retries a request for a missing collection until
   * it times out.
   */
  boolean exists(CouchbaseKeyspace keyspace) {
    return known.contains(keyspace) || keyspaces().contains(keyspace);
  }

  /** The SQL++ statements that do what {@link #createKeyspace} does. The names must be valid. */
  Stream<String> createStatements(CouchbaseKeyspace keyspace) {
    String scope = "`" + address.bucket + "`.`" + keyspace.scope() + "`";
    return Stream.concat(
        Stream.of("CREATE SCOPE " + scope).filter(unused -> lacksScope(keyspace)),
        Stream.of("CREATE COLLECTION " + scope + ".`" + keyspace.collection() + "`"));
  }

  private boolean lacksScope(CouchbaseKeyspace keyspace) {
    return known.stream().noneMatch(other -> other.scope().equals(keyspace.scope()));
  }

  void createKeyspace(CouchbaseKeyspace keyspace) {
    if (exists(keyspace)) {
      return;
    }
    try {
      if (lacksScope(keyspace)) {
        unlessMade(() -> bucket.collections().createScope(keyspace.scope()));
      }
      unlessMade(
          () -> bucket.collections().createCollection(keyspace.scope(), keyspace.collection()));
      known.add(keyspace);
      LOG.info("Created collection {} in store {}", keyspace, errorTranslator.settings().name());
    } catch (TimeoutException | RequestCanceledException e) {
      throw errorTranslator.problem(e);
    } catch (CouchbaseException e) {
      throw Problem.setup(
          "Collection "
              + keyspace
              + " cannot be created in store "
              + errorTranslator.settings().name()
              + ".",
          "Create it, or give the user the role Manage Scopes on the bucket.",
          e);
    }
  }

  private static void unlessMade(Runnable making) {
    try {
      making.run();
    } catch (ScopeExistsException | CollectionExistsException byAnother) {
      // Another process has just created the scope or collection.
    }
  }

  @Override
  public void close() {
    cluster.disconnect(PATIENCE);
  }
}
