package io.twinbase.couchbase;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of a URL of the form {@code couchbase://USER:PASSWORD@HOSTS/BUCKET[/SCOPE]}. */
final class CouchbaseUrl {
  static final String AUTHORITY = "tlsCAFile";

  final String bucket;
  final String scope;
  final String user;
  final String password;
  final @Nullable Path authority;

  /** The scheme and hosts of the connection string, without options. */
  final String nodes;

  /** The URL's options that are passed on to the Couchbase client. */
  final String options;

  final String network;

  CouchbaseUrl(StoreSettings settings) {
    StoreUrl url = settings.url();
    String[] parts = url.location().split("/", 0);
    if (!url.isServer() || parts.length < 2 || parts.length > 3 || url.user() == null) {
      throw Problem.setup(
          "The URL of store " + settings.name() + " must name a user and a bucket.",
          "Write it as couchbase://USER:PASSWORD@HOST/BUCKET, with /SCOPE after it if you use"
              + " one.");
    }
    bucket = parts[1];
    scope = parts.length > 2 ? parts[2] : CouchbaseKeyspace.DEFAULT;
    user = url.user();
    password = requireNonNullElse(url.password(), "");
    authority = settings.files(AUTHORITY).get(AUTHORITY);
    nodes = url.scheme() + "://" + parts[0];
    options = url.without(List.of(AUTHORITY)).address().substring(url.location().length());
    network = url.options().getOrDefault("network", "auto");
    // The DCP client would ignore these options, so they are refused.
    if (url.options().keySet().stream().anyMatch(option -> option.startsWith("security."))) {
      throw settings.ineffectiveTlsOption("couchbases:// and " + AUTHORITY + "=FILE");
    } else if (url.scheme().equals("couchbase")) {
      settings.rejectIneffectiveTlsOptions("couchbases:// and " + AUTHORITY + "=FILE");
    }
  }

  /** As in SQL++, the bucket's own name stands for its default collection. */
  CouchbaseKeyspace keyspace(String name) {
    if (name.equals(bucket) && scope.equals(CouchbaseKeyspace.DEFAULT)) {
      return CouchbaseKeyspace.OF_BUCKET;
    }
    String[] parts = name.split("\\.", 2);
    return parts.length == 1
        ? new CouchbaseKeyspace(scope, name)
        : new CouchbaseKeyspace(parts[0], parts[1]);
  }

  String name(CouchbaseKeyspace keyspace) {
    return keyspace.equals(keyspace(bucket))
        ? bucket
        : keyspace.equals(keyspace(keyspace.collection()))
            ? keyspace.collection()
            : keyspace.toString();
  }
}
