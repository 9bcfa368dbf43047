package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.twinbase.spi.Receipt;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.stream.IntStream;

/** One writer's nodes in {@code ^twinbaseSync}, and what the writer last knew of them. */
final class ReceiptNodes {
  // It fits the smallest usual record.
  private static final int PART = 200;

  private final StoreSettings settings;
  private long epoch;
  private long landed;

  ReceiptNodes(StoreSettings settings) {
    this.settings = settings;
  }

  Receipt fence(Agent agent) {
    if (!settings.options().keepsReceipts()) {
      return Receipt.NONE;
    }
    List<String> reply = agent.ask(Words.of("fence"));
    epoch = Long.parseLong(reply.get(0));
    landed = Long.parseLong(reply.get(1));
    return new Receipt(
        landed, String.join("", reply.subList(2, reply.size())).getBytes(ISO_8859_1));
  }

  /** Sends a commit with its receipt, unless that is no longer as it was left. */
  Receipt commit(Agent agent, Words request, long batch, byte[] body) {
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
    } catch (Agent.Declined fenced) {
      throw Receipt.fenced(settings, Long.parseLong(fenced.detail) > epoch);
    }
    landed = batch;
    return new Receipt(batch, body);
  }

  boolean exists(Agent agent) {
    return agent.ask(Words.of("fenced")).contains("1");
  }

  List<String> remove(Agent agent) {
    return agent.ask(Words.of("dismiss")).contains("1")
        ? List.of("its nodes of ^twinbaseSync")
        : List.of();
  }
}
