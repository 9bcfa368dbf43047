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
 * Gives one test its own Couchbase scope, and accesses it as an application would. The scope is in
 * the real bucket that {@code TWINBASE_COUCHBASE} names, or else on a fake server that is started
 * for the test.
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

  /** Returns the fake server, or empty on a real server, where a test cannot inject faults. */
  public Optional<FakeCouchbaseServer> standIn() {
    return Optional.ofNullable(standIn);
  }

  /** Returns the store URL of the test's scope. */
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

  /**
   * Runs a SQL++ statement on a real server. The fake server needs none, so there this does
   * nothing.
   */
  public void administer(String statement) {
    if (isReal()) {
      cluster.query(statement);
    }
  }

  /** Stores a document, given as JSON with single quotes in place of double quotes. */
  public void save(String collection, String id, String json) {
    collection(collection)
        .upsert(
            id,
            json.replace('\'', '"'),
            UpsertOptions.upsertOptions().transcoder(RawJsonTranscoder.INSTANCE));
  }

  /** Returns a document as JSON on one line with single quotes, or "none" if it does not exist. */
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
