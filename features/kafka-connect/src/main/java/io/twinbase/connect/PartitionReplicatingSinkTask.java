package io.twinbase.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.cluster.SessionPartitioningRole;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/**
 * Runs the engine for each partition that the worker assigns to this task. The ledger holds the
 * offset of each partition, and the offsets committed to Kafka are only informative.
 */
public final class PartitionReplicatingSinkTask extends SinkTask {
  // A seek or a resume takes effect only at the next call of put, so polls must be short.
  private static final Duration LONGEST_POLL = Duration.ofMillis(50);

  private final Map<TopicPartition, KafkaToEngineMessageBuffer> buffers = new HashMap<>();
  private final Map<TopicPartition, KafkaConnectEngineThread> engines = new HashMap<>();
  private Map<String, String> settings = Map.of();

  /** Creates the task. The Kafka Connect worker calls this constructor. */
  public PartitionReplicatingSinkTask() {}

  @Override
  public void start(Map<String, String> given) {
    settings = given;
    context.timeout(LONGEST_POLL.toMillis());
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      KafkaToEngineMessageBuffer buffer = new KafkaToEngineMessageBuffer();
      buffers.put(partition, buffer);
      engines.put(
          partition,
          new KafkaConnectEngineThread(
              "partition-" + partition.partition(),
              settings,
              (runner, file) -> runner.runPartition(file, partition.partition(), buffer)));
    }
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    engines.values().forEach(KafkaConnectEngineThread::requireAlive);
    Map<Integer, List<SessionPartitioningRole.ReceivedMessage>> arrived =
        records.stream()
            .collect(
                Collectors.groupingBy(
                    SinkRecord::originalKafkaPartition,
                    Collectors.mapping(
                        record ->
                            new SessionPartitioningRole.ReceivedMessage(
                                record.originalKafkaOffset(), textOf(record.value())),
                        Collectors.toList())));
    buffers.forEach(
        (partition, buffer) -> {
          buffer
              .fill(arrived.getOrDefault(partition.partition(), List.of()))
              .ifPresent(offset -> context.offset(partition, offset));
          buffer.throttle(() -> context.pause(partition), () -> context.resume(partition));
        });
    context.timeout(LONGEST_POLL.toMillis());
  }

  private static String textOf(@Nullable Object value) {
    return value instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(value);
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> polled) {
    Map<TopicPartition, OffsetAndMetadata> safe = new HashMap<>();
    buffers.forEach(
        (partition, buffer) ->
            buffer
                .acknowledged()
                .filter(unused -> polled.containsKey(partition))
                .ifPresent(offset -> safe.put(partition, new OffsetAndMetadata(offset))));
    return safe;
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    buffers.keySet().removeAll(partitions);
    KafkaConnectEngineThread.stopAll(
        partitions.stream()
            .flatMap(partition -> Stream.ofNullable(engines.remove(partition)))
            .toList());
  }

  @Override
  public void stop() {
    close(List.copyOf(engines.keySet()));
  }

  @Override
  public String version() {
    return KafkaConnectorSettings.version();
  }
}
