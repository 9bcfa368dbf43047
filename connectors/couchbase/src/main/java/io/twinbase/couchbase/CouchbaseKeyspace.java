package io.twinbase.couchbase;

import java.util.regex.Pattern;

/** A collection of the store's bucket. */
record CouchbaseKeyspace(String scope, String collection) {
  static final String DEFAULT = "_default";
  static final CouchbaseKeyspace OF_BUCKET = new CouchbaseKeyspace(DEFAULT, DEFAULT);

  // https://docs.couchbase.com/server/current/learn/data/scopes-and-collections.html#naming-for-scopes-and-collections
  private static final Pattern NAME = Pattern.compile("_default|[A-Za-z0-9-][A-Za-z0-9_%-]{0,250}");

  boolean isValid() {
    return NAME.matcher(scope).matches() && NAME.matcher(collection).matches();
  }

  @Override
  public String toString() {
    return scope + "." + collection;
  }
}
