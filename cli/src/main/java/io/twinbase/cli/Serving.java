package io.twinbase.cli;

import io.twinbase.config.Config;
import io.twinbase.config.ConfigFile;
import io.twinbase.config.Listen;
import io.twinbase.core.Problem;
import io.twinbase.engine.Runner;
import io.twinbase.engine.sync.Stores;
import io.twinbase.hub.Hub;
import io.twinbase.server.ControlRoom;
import io.twinbase.server.Door;
import io.twinbase.server.Gateway;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The option of the commands that serve the control room, and what follows from it. */
final class Serving {
  private static final Logger LOG = LoggerFactory.getLogger(Serving.class);

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      defaultValue = "${env:TWINBASE_LISTEN}",
      description =
          "Where the control room is: HOST:PORT, a port, or none (default: 127.0.0.1:7787).")
  private @Nullable String given;

  Clock clock = Clock.systemUTC();

  private Optional<Listen> chosen(Config config) {
    return Optional.ofNullable(given)
        .filter(text -> !text.isEmpty())
        .map(text -> Listen.parse(text, Problem::setup))
        .or(() -> Optional.ofNullable(config.server().listen()));
  }

  /** Throws a {@link Problem} if the control room could not be served safely. */
  Optional<Door> door(Config config) {
    if (isNeeded(config) && chosen(config).orElse(Listen.DEFAULT) instanceof Listen.Nowhere) {
      throw Problem.setup(
          "With no address to listen at, "
              + (config.clients() != null ? "clients" : "the gateway")
              + " cannot be served.",
          "Give one with --listen.");
    }
    return chosen(config).orElse(Listen.DEFAULT) instanceof Listen.At at
        ? Optional.of(new Door(at, config.server()))
        : Optional.empty();
  }

  /** Runs the sync until it is stopped. {@code served} hears the control room's URL. */
  void run(ConfigFile file, Runner runner, Consumer<String> served) {
    Config config = runner.twinbase().config();
    Optional<Door> door = door(config);
    Hub.check(config).forEach(Stores::fail);
    Gateway.check(runner.twinbase()).forEach(Stores::fail);
    List<ControlRoom> opened = new ArrayList<>();
    try {
      runner.run(
          file,
          () ->
              door.flatMap(closed -> open(closed, chosen(config).isPresent() || isNeeded(config)))
                  .ifPresent(
                      open -> {
                        opened.add(
                            new ControlRoom(
                                runner,
                                open,
                                file.path(),
                                new Hub(() -> runner.twinbase().config(), clock),
                                gateway(runner, open)));
                        served.accept(open.url());
                      }));
    } finally {
      opened.forEach(ControlRoom::close);
    }
  }

  private static boolean isNeeded(Config config) {
    return config.clients() != null || config.gateway() != null;
  }

  private static @Nullable Gateway gateway(Runner runner, Door door) {
    if (runner.twinbase().config().gateway() == null) {
      return null;
    }
    Gateway gateway = Gateway.provider().open(runner);
    runner.levers().delegate(gateway::perform);
    runner.twinbase().notices().servedAt(door.url());
    LOG.info("The gateway is at jdbc:twinbase:{}", door.url());
    return gateway;
  }

  /**
   * A second sync on one machine must not stop for the sake of an address that nobody asked for.
   */
  private static Optional<Door> open(Door door, boolean required) {
    try {
      return Optional.of(door.open());
    } catch (Problem taken) {
      if (required) {
        throw taken;
      }
      LOG.warn("{} The sync runs without it.", taken.getMessage());
      return Optional.empty();
    }
  }
}
