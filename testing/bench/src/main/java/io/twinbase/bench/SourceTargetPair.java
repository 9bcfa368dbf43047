package io.twinbase.bench;

/** The server that an application writes to, and the one that has to follow. */
record SourceTargetPair(BenchmarkServer source, BenchmarkServer target) {
  boolean hasDocuments() {
    return source == BenchmarkServer.MONGODB || target == BenchmarkServer.MONGODB;
  }

  @Override
  public String toString() {
    return source + " → " + target;
  }
}
