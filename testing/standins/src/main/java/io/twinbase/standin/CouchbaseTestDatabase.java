package io.twinbase.standin;

import static java.util.Objects.requireNonNull;

import com.couchbase.client.core.error.DocumentNotFoundException;
import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.Collection;
import com.couchbase.client.java.codec.RawJsonTranscoder;
import com.couchbase.client.java.kv.UpsertOptions;
import io.twinbase.spi.Json;
import io.twinbase.spi.StoreUrl;
import io.twinbase.standin.couchbase.FakeCouchbaseServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A scope that one test has to itself, and an application that works on it. It is in the real
 * bucket that {@code TWINBASE_COUCHBASE} names, and otherwise on a stand-in of its own.
 */
public final class CouchbaseTestDatabase implements AutoCloseable {
  private final @Nullable FakeCouchbaseServer standIn;
  private final StoreUrl url;
  private final Cluster cluster;
  private final Bucket bucket;
  private final String scope = TestDatabaseUrls.newName();

  public CouchbaseTestDatabase() {
    Optional<StoreUrl> real = TestDatabaseUrls.real("TWINBASE_COUCHBASE");
    try {
      standIn = real.isPresent() ? null : new FakeCouchbaseServer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    url = standIn == null ? real.orElseThrow() : StoreUrl.parse(standIn.url()).orElseThrow();
    String[] location = url.location().split("/", 3);
    cluster =
        Cluster.connect(
            url.scheme() + "://" + location[0],
            requireNonNull(url.user()),
            requireNonNull(url.password()));
    bucket = cluster.bucket(location[1]);
    bucket.collections().createScope(scope);
  }

  public boolean isReal() {
    return standIn == null;
  }

  /** Empty on a real server, whose faults a test cannot bring about. */
  public Optional<FakeCouchbaseServer> standIn() {
    return Optional.ofNullable(standIn);
  }

  /** Of its scope. */
  public String url() {
    return TestDatabaseUrls.withPassword(TestDatabaseUrls.at(url, bucket.name() + "/" + scope));
  }

  public Collection collection(String name) {
    return bucket.scope(scope).collection(name);
  }

  public Collection create(String name) {
    bucket.collections().createCollection(scope, name);
    return collection(name);
  }

  public void drop(String name) {
    bucket.collections().dropCollection(scope, name);
  }

  /** Runs SQL++ in the scope, which only a real server has need of. */
  public void administer(String statement) {
    if (isReal()) {
      cluster.query(statement);
    }
  }

  /** JSON, with single quotes in place of double ones. */
  public void save(String collection, String id, String json) {
    collection(collection)
        .upsert(
            id,
            json.replace('\'', '"'),
            UpsertOptions.upsertOptions().transcoder(RawJsonTranscoder.INSTANCE));
  }

  /** On one line and with single quotes, or "none". */
  public String document(String collection, String id) {
    try {
      return Json.compact(Json.parse(collection(collection).get(id).contentAsBytes()))
          .replace('"', '\'');
    } catch (DocumentNotFoundException e) {
      return "none";
    }
  }

  @Override
  public void close() throws IOException {
    if (standIn == null) {
      bucket.collections().dropScope(scope);
    }
    cluster.disconnect();
    if (standIn != null) {
      standIn.close();
    }
  }
}
