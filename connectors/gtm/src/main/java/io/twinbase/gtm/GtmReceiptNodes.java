package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reads and writes one writer's receipt in {@code ^twinbaseSync}, and remembers the epoch and batch
 * that it last saw there.
 */
final class GtmReceiptNodes {
  // The size of one part of a receipt's body, chosen to fit the smallest common record size.
  private static final int PART_BYTES = 200;

  private final StoreSettings settings;
  private long epoch;
  private long lastCommittedBatch;

  GtmReceiptNodes(StoreSettings settings) {
    this.settings = settings;
  }

  BatchReceipt fence(MumpsAgentProcess agent) {
    if (!settings.options().keepsReceipts()) {
      return BatchReceipt.NONE;
    }
    List<String> reply = agent.request(MumpsAgentRequest.of("fence"));
    epoch = Long.parseLong(reply.get(0));
    lastCommittedBatch = Long.parseLong(reply.get(1));
    return new BatchReceipt(
        lastCommittedBatch, String.join("", reply.subList(2, reply.size())).getBytes(ISO_8859_1));
  }

  /**
   * Sends a commit together with its receipt. The commit fails if the stored receipt has changed
   * since this writer last saw it.
   */
  BatchReceipt commit(MumpsAgentProcess agent, MumpsAgentRequest request, long batch, byte[] body) {
    String raw = new String(body, ISO_8859_1);
    List<String> parts =
        IntStream.iterate(0, start -> start < raw.length(), start -> start + PART_BYTES)
            .mapToObj(start -> raw.substring(start, Math.min(raw.length(), start + PART_BYTES)))
            .toList();
    try {
      agent.request(
          settings.options().keepsReceipts()
              ? request.add(epoch).add(lastCommittedBatch).add(batch).list(parts)
              : request.add(""));
    } catch (MumpsAgentProcess.RequestRefusedException fenced) {
      throw BatchReceipt.fenced(settings, Long.parseLong(fenced.detail) > epoch);
    }
    lastCommittedBatch = batch;
    return new BatchReceipt(batch, body);
  }

  boolean exists(MumpsAgentProcess agent) {
    return agent.request(MumpsAgentRequest.of("fenced")).contains("1");
  }

  List<String> remove(MumpsAgentProcess agent) {
    return agent.request(MumpsAgentRequest.of("dismiss")).contains("1")
        ? List.of("its nodes of ^twinbaseSync")
        : List.of();
  }
}
