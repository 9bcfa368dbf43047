package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.twinbase.core.value.Value;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.spi.Json;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * Sends Twinbase's own log to standard error. The logs of libraries are turned off, because they
 * quote statements and URLs. Repeated lines are summarised once a minute, and when the process
 * ends.
 */
public final class LogbackConfigurator extends ContextAwareBase implements Configurator {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());
  private static final int MOST_CAUSES = 5;

  static volatile Format format = Format.TEXT;

  /** The format of log lines. */
  enum Format {
    TEXT,
    JSON
  }

  /** For {@link java.util.ServiceLoader}. */
  public LogbackConfigurator() {}

  @Override
  public ExecutionStatus configure(LoggerContext logs) {
    LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
    encoder.setCharset(UTF_8);
    encoder.setLayout(
        new LayoutBase<>() {
          @Override
          public String doLayout(ILoggingEvent event) {
            return (format == Format.JSON ? json(event) : text(event)) + "\n";
          }
        });
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(logs);
    console.setTarget("System.err");
    console.setEncoder(encoder);
    console.start();
    logs.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
    logs.getLogger("io.twinbase").setLevel(Level.INFO);
    logs.getLogger("io.twinbase").addAppender(limitingRepeats(logs, console));
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  private static RepeatLimitingAppender limitingRepeats(
      LoggerContext logs, ConsoleAppender<ILoggingEvent> console) {
    RepeatLimitingAppender limiter = new RepeatLimitingAppender(console::doAppend);
    limiter.setContext(logs);
    limiter.start();
    logs.addScheduledFuture(
        logs.getScheduledExecutorService()
            .scheduleAtFixedRate(limiter::endPeriod, 1, 1, TimeUnit.MINUTES));
    Runtime.getRuntime().addShutdownHook(new Thread(limiter::stopLimiting));
    return limiter;
  }

  private static String text(ILoggingEvent event) {
    return TIME.format(event.getInstant())
        + " "
        + event.getLevel()
        + " "
        + TextReportFormatter.printable(event.getFormattedMessage())
        + trace(event).stream().map(line -> "\n    " + line).collect(joining());
  }

  private static String json(ILoggingEvent event) {
    JsonObjectBuilder line =
        JsonObjectBuilder.object()
            .with("time", event.getInstant())
            .with("level", event.getLevel().toString())
            .with("message", event.getFormattedMessage());
    event.getMDCPropertyMap().forEach(line::with);
    Optional.ofNullable(event.getKeyValuePairs())
        .ifPresent(pairs -> pairs.forEach(pair -> line.with(pair.key, jsonOf(pair.value))));
    return Json.compact(
        (event.getThrowableProxy() == null
                ? line
                : line.with("trace", JsonObjectBuilder.array(trace(event), Value.Text::new)))
            .done());
  }

  private static Value jsonOf(Object value) {
    return value instanceof Long count
        ? new Value.Int(count)
        : new Value.Text(String.valueOf(value));
  }

  /** Returns the stack trace without the exceptions' messages, which may quote a record. */
  private static List<String> trace(ILoggingEvent event) {
    return Stream.iterate(event.getThrowableProxy(), Objects::nonNull, IThrowableProxy::getCause)
        .limit(MOST_CAUSES)
        .flatMap(
            fault ->
                Stream.concat(
                    Stream.of(fault.getClassName()),
                    Stream.of(fault.getStackTraceElementProxyArray()).map(Object::toString)))
        .toList();
  }
}
