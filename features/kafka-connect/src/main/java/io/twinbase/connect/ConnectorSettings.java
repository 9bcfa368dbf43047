package io.twinbase.connect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.ConfigFile;
import io.twinbase.core.Problem;
import io.twinbase.engine.Twinbase;
import io.twinbase.ledger.PostgresLedgerServer;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.errors.ConnectException;

/** What both connectors are told. */
final class ConnectorSettings {
  static final String FILE = "config";
  static final String TOPIC = "topic";

  private ConnectorSettings() {}

  static ConfigDef definition() {
    return new ConfigDef()
        .define(
            FILE,
            ConfigDef.Type.STRING,
            ConfigDef.NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            ConfigDef.Importance.HIGH,
            "The path of twinbase.yaml, which is the same on every worker.");
  }

  static ConfigFile file(Map<String, String> settings) {
    return new ConfigFile(Path.of(requireNonNull(settings.get(FILE))));
  }

  /**
   * Has a wrong set-up fail the connector at once. A ledger that is away is for its tasks to wait
   * for.
   */
  static OptionalInt partitions(Map<String, String> settings) {
    try {
      return OptionalInt.of(new Twinbase(file(settings).load()).ledger().requireSplit());
    } catch (Problem problem) {
      if (PostgresLedgerServer.isOutage(problem)) {
        return OptionalInt.empty();
      }
      throw failure(problem);
    }
  }

  /** The worker prints a cause in full, and a driver's may quote a record. */
  static ConnectException failure(Throwable fault) {
    return fault instanceof Problem
        ? new ConnectException(fault.getMessage())
        : new ConnectException(
            "Twinbase has met a fault of its own. Starting the task again loses nothing", fault);
  }

  static String version() {
    return requireNonNullElse(ConnectorSettings.class.getPackage().getImplementationVersion(), "0");
  }
}
