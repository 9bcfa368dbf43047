package io.twinbase.testkit;

import java.util.UUID;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** The real servers that {@code dev/test} starts. It names each in an environment variable. */
public enum SharedTestServers implements TestDatabaseHost {
  POSTGRES,
  MARIADB,
  MYSQL,
  MONGODB,
  MARIADB11,
  POSTGRES18,
  /** Only {@code dev/test --all} starts this server and the five that follow. */
  MYSQL9,
  MONGODB8,
  OLDEST_POSTGRES,
  OLDEST_MARIADB,
  OLDEST_MYSQL,
  OLDEST_MONGODB,

  HBASE,
  KAFKA,
  /** A worker of Kafka Connect that has Debezium. */
  CONNECT,

  /** Each test makes a database of its own; see {@link Mumps}. */
  GTM,

  /** Without a binlog. */
  PLAIN_MARIADB,
  /** Not a replica set. */
  PLAIN_MONGODB;

  @Override
  public String url(String database) {
    return require("TWINBASE_" + name()) + "/" + database;
  }

  /** Without the variable the test is skipped, or in CI fails. */
  public static String require(String variable) {
    String value = System.getenv(variable);
    if (value == null || value.isEmpty()) {
      String reason = variable + " is not set: run dev/test";
      return "true".equals(System.getenv("CI"))
          ? Assertions.fail(reason)
          : Assumptions.abort(reason);
    }
    return value;
  }

  /** A name that no other test uses. */
  public static String newDatabase() {
    return "t" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
  }
}
