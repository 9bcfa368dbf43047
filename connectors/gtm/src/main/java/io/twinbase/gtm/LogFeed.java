package io.twinbase.gtm;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.spi.Cadence;
import io.twinbase.spi.Feed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Polls the global that the triggers fill. A position is {@code ENTRY TIME COMPUTED}: the last
 * entry that was read, its time, and when the scheduled columns were last computed. That entry
 * stays in the log, so that a log which has been emptied or restored shows by its absence.
 */
final class LogFeed implements Feed {
  private static final Duration POLL = Duration.ofMillis(25);
  private static final Duration LOOK_EVERY = Duration.ofSeconds(5);
  private static final Pattern TOKEN = Pattern.compile("(\\d{1,18}) (\\d{1,18}) (\\d{1,18})");

  private final Agent own;
  private final Agent engine;
  private final Triggers triggers;
  private final Map<String, Capture> byTag = new LinkedHashMap<>();
  private final Cadence cadence = new Cadence(POLL);
  private final List<FeedEvent> pending = new ArrayList<>();
  private long reached;
  private long reachedMicros;
  private Instant computedAt = Instant.now();
  private Instant nextComputing = Instant.MIN;
  private Instant lookedAt = Instant.now();
  private String announced = "";

  /** It closes {@code own}. {@code engine} serves calls from the engine's thread. */
  LogFeed(
      StoreSettings settings,
      Agent own,
      Agent engine,
      List<Capture> captures,
      @Nullable String position) {
    this.own = own;
    this.engine = engine;
    captures.forEach(capture -> byTag.put(capture.tag(), capture));
    triggers = new Triggers(settings, own, captures);
    triggers.install();
    Matcher saved = TOKEN.matcher(requireNonNullElse(position, ""));
    if (saved.matches()) {
      reached = Long.parseLong(saved.group(1));
      reachedMicros = Long.parseLong(saved.group(2));
      computedAt = Instant.ofEpochMilli(Long.parseLong(saved.group(3)));
    } else if (position == null) {
      startAtTheEnd();
    }
  }

  private void startAtTheEnd() {
    reached =
        Long.parseLong(
            own.ask(Words.of("install").list(List.of()).list(List.of(LogEntry.ANCHOR))).get(0));
    reachedMicros = fetch().entries().stream().findFirst().map(LogEntry::micros).orElse(0L);
  }

  /** The entries from the last that was read on, and the number of the log's last. */
  private record Page(List<LogEntry> entries, long end) {}

  private Page fetch() {
    List<String> reply = own.ask(Words.of("entries").add(reached));
    List<Optional<LogEntry>> entries = new ArrayList<>();
    StringBuilder entry = new StringBuilder();
    for (String part : reply.subList(1, reply.size())) {
      entry.append(part, 1, part.length());
      if (part.startsWith("=")) {
        entries.add(LogEntry.parse(entry.toString()));
        entry.setLength(0);
      }
    }
    return new Page(
        entries.stream().takeWhile(Optional::isPresent).map(Optional::orElseThrow).toList(),
        Long.parseLong(reply.get(0)));
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    cadence.take(
        () -> {
          if (lookedAt.plus(LOOK_EVERY).isBefore(Instant.now())) {
            triggers.install();
            lookedAt = Instant.now();
          }
          boolean through = read();
          computeWhenDue();
          pending.forEach(sink);
          pending.clear();
          String token = reached + " " + reachedMicros + " " + computedAt.toEpochMilli();
          if (!token.equals(announced)) {
            sink.accept(new FeedEvent.Position(token));
            announced = token;
          }
          return through;
        });
  }

  /** Says whether it came to the end. */
  private boolean read() {
    Page page = fetch();
    List<LogEntry> entries = page.entries();
    if (entries.isEmpty()
        || entries.get(0).micros() != reachedMicros
        || (entries.size() == 1 && page.end() > reached)) {
      // What emptied the log may have taken the triggers too.
      triggers.install();
      startAtTheEnd();
      pending.add(
          new FeedEvent.Gap("its global ^twinbaseLog was emptied, or restored from a backup"));
      return true;
    }
    for (LogEntry entry : entries.subList(1, entries.size())) {
      reached++;
      reachedMicros = entry.micros();
      Optional.ofNullable(byTag.get(entry.tag()))
          .ifPresent(capture -> pending.addAll(entry.events(capture, reached)));
    }
    return reached >= page.end();
  }

  /** A time that passed while Twinbase was stopped counts too. */
  private void computeWhenDue() {
    Instant now = Instant.now();
    if (now.isBefore(nextComputing)) {
      return;
    }
    List<View> due =
        byTag.values().stream()
            .map(Capture::view)
            .filter(view -> !nextAfter(view, computedAt).isAfter(now))
            .toList();
    due.forEach(view -> pending.add(new FeedEvent.Recomputed(view.name())));
    computedAt = due.isEmpty() ? computedAt : now;
    nextComputing =
        byTag.values().stream()
            .map(capture -> nextAfter(capture.view(), computedAt))
            .min(Comparator.naturalOrder())
            .orElse(Instant.MAX);
  }

  private static Instant nextAfter(View view, Instant moment) {
    return view.columns().stream()
        .flatMap(
            column ->
                column
                    .computed()
                    .map(ViewColumn.Computed::schedule)
                    .flatMap(schedule -> schedule.after(moment))
                    .stream())
        .min(Comparator.naturalOrder())
        .orElse(Instant.MAX);
  }

  @Override
  public BooleanSupplier barrier() {
    return cadence.barrier();
  }

  @Override
  public void acknowledge(String position) {
    engine.ask(Words.of("prune").add(position.substring(0, position.indexOf(' '))));
  }

  @Override
  public void close() {
    cadence.close();
    own.close();
  }
}
