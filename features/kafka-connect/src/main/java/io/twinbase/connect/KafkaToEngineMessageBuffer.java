package io.twinbase.connect;

import io.twinbase.cluster.SessionPartitioningRole;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Passes one partition's messages from the worker's thread to the engine's thread. */
final class KafkaToEngineMessageBuffer implements SessionPartitioningRole.MessageReceiver {
  private static final int MOST_CHARACTERS = 2 << 20;

  private final List<SessionPartitioningRole.ReceivedMessage> waiting = new ArrayList<>();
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
   * Buffers the polled messages, unless they were polled before a seek. Returns the offset that the
   * consumer must seek to, if any.
   */
  synchronized OptionalLong fill(List<SessionPartitioningRole.ReceivedMessage> polled) {
    OptionalLong offset = sought;
    sought = OptionalLong.empty();
    if (offset.isEmpty() && onArrival != null && waiting.addAll(polled)) {
      characters += polled.stream().mapToLong(message -> message.text().length()).sum();
      onArrival.run();
    }
    return offset;
  }

  /** Pauses the consumer while the buffer is full or the engine has not begun to read. */
  synchronized void throttle(Runnable pause, Runnable resume) {
    boolean full = onArrival == null || characters > MOST_CHARACTERS;
    if (paused == null || paused != full) {
      (full ? pause : resume).run();
    }
    paused = full;
  }

  @Override
  public synchronized List<SessionPartitioningRole.ReceivedMessage> take() {
    List<SessionPartitioningRole.ReceivedMessage> all = List.copyOf(waiting);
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
