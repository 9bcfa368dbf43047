package io.twinbase.connect;

import io.twinbase.cluster.SessionRole;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One partition's letters, between the worker's thread and the engine's. */
final class PartitionMessageBuffer implements SessionRole.MessageReceiver {
  private static final int MOST_CHARACTERS = 2 << 20;

  private final List<SessionRole.ReceivedMessage> waiting = new ArrayList<>();
  private long characters;
  private OptionalLong sought = OptionalLong.empty();
  private Optional<Long> acknowledged = Optional.empty();
  private @Nullable Runnable onArrival;
  private @Nullable Boolean paused;

  @Override
  public synchronized void seek(long offset, Runnable listener) {
    take();
    sought = OptionalLong.of(offset);
    onArrival = listener;
  }

  /**
   * Takes what a poll has brought, unless that is from before a seek. Returns where the consumer
   * has to go, if anywhere.
   */
  synchronized OptionalLong fill(List<SessionRole.ReceivedMessage> polled) {
    OptionalLong offset = sought;
    sought = OptionalLong.empty();
    if (offset.isEmpty() && onArrival != null && waiting.addAll(polled)) {
      characters += polled.stream().mapToLong(message -> message.letter().length()).sum();
      onArrival.run();
    }
    return offset;
  }

  /** Has the consumer wait while the engine is not reading. */
  synchronized void throttle(Runnable pause, Runnable resume) {
    boolean full = onArrival == null || characters > MOST_CHARACTERS;
    if (paused == null || paused != full) {
      (full ? pause : resume).run();
    }
    paused = full;
  }

  @Override
  public synchronized List<SessionRole.ReceivedMessage> take() {
    List<SessionRole.ReceivedMessage> all = List.copyOf(waiting);
    waiting.clear();
    characters = 0;
    return all;
  }

  @Override
  public synchronized void acknowledge(long offset) {
    acknowledged = Optional.of(offset);
  }

  synchronized Optional<Long> acknowledged() {
    return acknowledged;
  }
}
