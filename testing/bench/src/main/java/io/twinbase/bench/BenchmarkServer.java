package io.twinbase.bench;

import static java.util.Objects.requireNonNull;

import java.net.URI;

/** A disposable database server, whose URL {@code dev/bench} puts in an environment variable. */
enum BenchmarkServer {
  POSTGRES("PostgreSQL"),
  MARIADB("MariaDB"),
  MYSQL("MySQL"),
  MONGODB("MongoDB");

  private final String title;

  BenchmarkServer(String title) {
    this.title = title;
  }

  URI uri() {
    return URI.create(requireNonNull(System.getenv("TWINBASE_" + name()), "Run dev/bench."));
  }

  /**
   * Returns whether the server runs under emulation. {@code dev/servers} has only x86-64 builds of
   * MySQL and MongoDB.
   */
  boolean isEmulated() {
    return (this == MYSQL || this == MONGODB) && !System.getProperty("os.arch").equals("amd64");
  }

  String jdbcUrl(String database) {
    return "jdbc:"
        + (this == POSTGRES ? "postgresql" : "mariadb")
        + "://"
        + uri().getHost()
        + ":"
        + uri().getPort()
        + "/"
        + database;
  }

  /** Connects to the benchmark's database. */
  BenchmarkDatabase connect() {
    return this == MONGODB ? new MongoBenchmarkDatabase(this) : new SqlBenchmarkDatabase(this);
  }

  @Override
  public String toString() {
    return title + (isEmulated() ? "†" : "");
  }
}
