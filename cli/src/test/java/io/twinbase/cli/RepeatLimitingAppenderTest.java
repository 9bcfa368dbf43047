package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A flood of similar log lines is replaced by a count. */
class RepeatLimitingAppenderTest {
  private final List<String> lines = new ArrayList<>();
  private final RepeatLimitingAppender appender =
      new RepeatLimitingAppender(event -> lines.add(event.getFormattedMessage()));
  private Logger log;

  @BeforeEach
  void connect() {
    LoggerContext context = new LoggerContext();
    context.setMDCAdapter(new LogbackMDCAdapter());
    appender.setContext(context);
    appender.start();
    log = context.getLogger("test");
    log.addAppender(appender);
  }

  private void park(int records) {
    IntStream.rangeClosed(1, records).forEach(record -> log.warn("Parked {}", record));
  }

  @Test
  void repeatsAreCountedAndHideNoOtherLine() {
    park(500);
    log.warn("Paused");
    appender.endPeriod();
    park(1);

    assertThat(lines)
        .hasSize(13)
        .endsWith("Parked 10", "Paused", "Parked 500 (and 489 similar lines)", "Parked 1");
  }

  @Test
  void noLineIsHeldBackOnceTheProcessIsEnding() {
    park(11);
    appender.stopLimiting();
    park(20);

    assertThat(lines).hasSize(31).noneMatch(line -> line.contains("similar"));
  }
}
