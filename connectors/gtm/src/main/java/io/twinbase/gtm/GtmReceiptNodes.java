package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.stream.IntStream;

/** One writer's nodes in {@code ^twinbaseSync}, and what the writer last knew of them. */
final class GtmReceiptNodes {
  // It fits the smallest usual record.
  private static final int PART = 200;

  private final StoreSettings settings;
  private long epoch;
  private long landed;

  GtmReceiptNodes(StoreSettings settings) {
    this.settings = settings;
  }

  BatchReceipt fence(MumpsAgentProcess agent) {
    if (!settings.options().keepsReceipts()) {
      return BatchReceipt.NONE;
    }
    List<String> reply = agent.ask(MumpsAgentRequest.of("fence"));
    epoch = Long.parseLong(reply.get(0));
    landed = Long.parseLong(reply.get(1));
    return new BatchReceipt(
        landed, String.join("", reply.subList(2, reply.size())).getBytes(ISO_8859_1));
  }

  /** Sends a commit with its receipt, unless that is no longer as it was left. */
  BatchReceipt commit(MumpsAgentProcess agent, MumpsAgentRequest request, long batch, byte[] body) {
    String raw = new String(body, ISO_8859_1);
    List<String> parts =
        IntStream.iterate(0, start -> start < raw.length(), start -> start + PART)
            .mapToObj(start -> raw.substring(start, Math.min(raw.length(), start + PART)))
            .toList();
    try {
      agent.ask(
          settings.options().keepsReceipts()
              ? request.add(epoch).add(landed).add(batch).list(parts)
              : request.add(""));
    } catch (MumpsAgentProcess.RequestRefusedException fenced) {
      throw BatchReceipt.fenced(settings, Long.parseLong(fenced.detail) > epoch);
    }
    landed = batch;
    return new BatchReceipt(batch, body);
  }

  boolean exists(MumpsAgentProcess agent) {
    return agent.ask(MumpsAgentRequest.of("fenced")).contains("1");
  }

  List<String> remove(MumpsAgentProcess agent) {
    return agent.ask(MumpsAgentRequest.of("dismiss")).contains("1")
        ? List.of("its nodes of ^twinbaseSync")
        : List.of();
  }
}
