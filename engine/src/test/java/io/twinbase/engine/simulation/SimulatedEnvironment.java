package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerFaultInjector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * Simulates time, threads and faults, all drawn from one seed. Each seed has its own mix of faults,
 * so that some runs have feeds that lag far behind, some have a store that is mostly busy, and some
 * have many crashes.
 */
final class SimulatedEnvironment implements Scheduler, MemoryServerFaultInjector {
  final Random random;
  final PerSide<MemoryServer> servers;
  final SimulationTrace trace = new SimulationTrace(this::peek);
  Runnable onRead = () -> {};
  private final List<MemoryServer> allServers = new ArrayList<>();
  private final List<BooleanSupplier> tasks = new ArrayList<>();
  private final PerSide<Double> feedSpeed;
  private final double crashes;
  private final double busy;
  private final double brokenCommits;
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private Runnable applications = () -> {};
  private boolean stormy;
  private int pauses;

  /** The process dies here. */
  static final class Crash extends RuntimeException {}

  SimulatedEnvironment(long seed) {
    // The first draws of nearby seeds are nearly the same.
    random = new Random(new SplittableRandom(seed).nextLong());
    servers = PerSide.from(side -> addServer());
    feedSpeed = PerSide.from(side -> oneOf(0.1, 0.5, 1));
    crashes = oneOf(0, 0.005, 0.03);
    busy = oneOf(0, 0.1, 0.7);
    brokenCommits = oneOf(0, 0.05, 0.3);
  }

  MemoryServer addServer() {
    MemoryServer server = new MemoryServer(this);
    allServers.add(server);
    return server;
  }

  private double oneOf(double... chances) {
    return chances[random.nextInt(chances.length)];
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  void startFaults(Runnable writing) {
    applications = writing;
    stormy = true;
  }

  void stopFaults() {
    stormy = false;
    pauses = 0;
  }

  @Override
  public Instant now() {
    now = now.plusMillis(1);
    return now;
  }

  @Override
  public long nanoTime() {
    return TimeUnit.MILLISECONDS.toNanos(now.toEpochMilli());
  }

  @Override
  public RandomGenerator random() {
    return random;
  }

  /** Reads the clock without moving it, so that an oracle does not change the run. */
  Instant peek() {
    return now;
  }

  void advance(Duration time) {
    now = now.plus(time);
  }

  @Override
  public void reading() {
    onRead.run();
  }

  @Override
  public void repeat(String name, BooleanSupplier task) {
    tasks.add(task);
  }

  @Override
  public void pause(Duration longest) {
    assertThat(stormy || pauses++ < 100_000).as("the engine comes to rest").isTrue();
    advance(longest);
    beforeCall();
  }

  @Override
  public void wake() {}

  /** Runs the task either before or after the work that would run concurrently with it. */
  @Override
  public Task start(Runnable work) {
    if (chance(0.5)) {
      return work::run;
    }
    try {
      work.run();
      return () -> {};
    } catch (RuntimeException e) {
      return () -> {
        throw e;
      };
    }
  }

  @Override
  public void idle() {}

  @Override
  public void beforeCall() {
    if (stormy && chance(0.15)) {
      applications.run();
    }
    for (MemoryServer server : allServers) {
      if (!stormy || chance(0.3)) {
        server.publish();
      }
      if (!stormy || chance(0.05)) {
        server.deliverLateCommit();
      }
    }
    for (int i = tasks.size() - 1; i >= 0; i--) {
      if ((!stormy || chance(feedSpeed.get(i % 2 == 0 ? FIRST : SECOND)))
          && !tasks.get(i).getAsBoolean()) {
        tasks.remove(i);
      }
    }
    if (stormy && chance(crashes)) {
      trace.reach(SimulationTrace.Milestone.CRASHED);
      throw new Crash();
    }
  }

  @Override
  public int writesBeforeInterruption(int writes) {
    return stormy && chance(0.5) ? random.nextInt(writes + 1) : writes;
  }

  @Override
  public CommitOutcome commitOutcome() {
    if (stormy && chance(brokenCommits)) {
      return random.nextBoolean() ? CommitOutcome.LATE : CommitOutcome.REPLY_LOST;
    }
    return stormy && chance(busy) ? CommitOutcome.BUSY : CommitOutcome.LANDS;
  }
}
