package io.twinbase.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.report.DownStoresAndBrokenMappings;
import io.twinbase.engine.request.Request;
import io.twinbase.ledger.InterProcessNoteStore;
import io.twinbase.spi.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encodes requests, problems and other shared notes as JSON arrays of strings, which processes
 * exchange beside the ledger.
 */
final class InterProcessNoteCodec {
  private InterProcessNoteCodec() {}

  static void write(InterProcessNoteStore noteStore, String name, List<String> words) {
    noteStore.put(
        name, Json.compact(new Value.Array(words.stream().<Value>map(Value.Text::new).toList())));
  }

  static Optional<List<String>> read(InterProcessNoteStore noteStore, String name) {
    return noteStore
        .get(name)
        .map(
            json ->
                ((Value.Array) Json.parse(json.getBytes(UTF_8)))
                    .elements().stream().map(Values::text).toList());
  }

  static List<String> of(Problem problem) {
    return List.of(problem.kind().name(), problem.reason(), problem.fix());
  }

  /** An empty note says that all went well. */
  static Optional<Problem> problem(List<String> words) {
    if (words.isEmpty()) {
      return Optional.empty();
    }
    boolean setup = Problem.Kind.valueOf(words.get(0)) == Problem.Kind.SETUP;
    return Optional.of(
        setup
            ? Problem.setup(words.get(1), words.get(2))
            : Problem.unreachable(words.get(1), words.get(2), null));
  }

  static List<String> of(DownStoresAndBrokenMappings blockers) {
    List<String> words = new ArrayList<>();
    blockers
        .stores()
        .forEach(
            (name, problem) -> {
              words.addAll(List.of("store", name));
              words.addAll(of(problem));
            });
    blockers
        .mappings()
        .forEach(
            (name, problem) -> {
              words.addAll(List.of("mapping", name));
              words.addAll(of(problem));
            });
    return words;
  }

  static DownStoresAndBrokenMappings blockers(List<String> words) {
    DownStoresAndBrokenMappings blockers =
        new DownStoresAndBrokenMappings(new LinkedHashMap<>(), new LinkedHashMap<>());
    for (int i = 0; i < words.size(); i += 5) {
      (words.get(i).equals("store") ? blockers.stores() : blockers.mappings())
          .put(words.get(i + 1), problem(words.subList(i + 2, i + 5)).orElseThrow());
    }
    return blockers;
  }

  static List<String> of(Request request) {
    if (request instanceof Request.Resolve resolve) {
      return List.of("resolve", Long.toString(resolve.conflict()), resolve.store());
    } else if (request instanceof Request.ResolveWith given) {
      return List.of("resolve-with", Long.toString(given.conflict()), given.value());
    } else if (request instanceof Request.KeepBoth both) {
      return List.of("keep-both", Long.toString(both.conflict()));
    } else if (request instanceof Request.Provided provided) {
      return Stream.concat(
              Stream.of(
                  "provided",
                  Long.toString(provided.conflict()),
                  Long.toString(provided.revision())),
              of(provided.choice()).stream())
          .toList();
    } else if (request instanceof Request.Resume resume) {
      return words("resume", resume.choice().name(), resume.mapping());
    } else if (request instanceof Request.Restart restart) {
      return words("restart", restart.prefer(), restart.mapping());
    } else if (request instanceof Request.Pause pause) {
      return words("pause", pause.mapping());
    } else if (request instanceof Request.Repair repair) {
      return Stream.concat(Stream.of("repair"), repair.mappings().stream()).toList();
    } else if (request instanceof Request.Prefer prefer) {
      return words("prefer", prefer.store(), Long.toString(prefer.through()), prefer.mapping());
    } else if (request instanceof Request.Migrate migrate) {
      return List.of("migrate", migrate.mapping(), migrate.mode().name());
    } else if (request instanceof Request.Switch change) {
      return Stream.concat(
              Stream.of("switch", Boolean.toString(change.back())), change.mappings().stream())
          .toList();
    } else if (request instanceof Request.Retry retry) {
      return words("retry", retry.parked());
    } else if (request instanceof Request.Discard discard) {
      return words("discard", discard.parked());
    } else if (request instanceof Request.Restore restore) {
      return Stream.concat(Stream.of("restore"), restore.items().stream().map(String::valueOf))
          .toList();
    } else if (request instanceof Request.RestoreSince restore) {
      return List.of("restore-since", restore.mapping(), restore.since().toString());
    } else if (request instanceof Request.Purge purge) {
      return words("purge", purge.mapping(), purge.key());
    }
    return List.of(
        requireNonNull(
            Map.of(
                    new Request.Stop(),
                    "stop",
                    new Request.Sync(),
                    "sync",
                    new Request.CatchUp(),
                    "catch-up",
                    new Request.Flush(),
                    "flush")
                .get(request),
            request::describe));
  }

  /**
   * Drops null words. Only the trailing words may be null, because words are decoded by position.
   */
  private static List<String> words(@Nullable String... words) {
    return Stream.of(words).flatMap(Stream::ofNullable).toList();
  }

  static Request request(List<String> words) {
    IntFunction<@Nullable String> optional =
        index -> words.size() > index ? words.get(index) : null;
    return switch (words.get(0)) {
      case "resolve" -> new Request.Resolve(Long.parseLong(words.get(1)), words.get(2));
      case "resolve-with" -> new Request.ResolveWith(Long.parseLong(words.get(1)), words.get(2));
      case "keep-both" -> new Request.KeepBoth(Long.parseLong(words.get(1)));
      case "resume" -> new Request.Resume(optional.apply(2), Request.Choice.valueOf(words.get(1)));
      case "restart" -> new Request.Restart(optional.apply(2), words.get(1));
      case "provided" ->
          new Request.Provided(
              Long.parseLong(words.get(1)),
              Long.parseLong(words.get(2)),
              request(words.subList(3, words.size())));
      case "pause" -> new Request.Pause(optional.apply(1));
      case "repair" -> new Request.Repair(words.subList(1, words.size()));
      case "migrate" -> new Request.Migrate(words.get(1), Request.Mode.valueOf(words.get(2)));
      case "switch" ->
          new Request.Switch(words.subList(2, words.size()), Boolean.parseBoolean(words.get(1)));
      case "stop" -> new Request.Stop();
      case "catch-up" -> new Request.CatchUp();
      case "flush" -> new Request.Flush();
      case "sync" -> new Request.Sync();
      case "prefer" ->
          new Request.Prefer(optional.apply(3), words.get(1), Long.parseLong(words.get(2)));
      case "retry" -> new Request.Retry(optional.apply(1));
      case "discard" -> new Request.Discard(words.get(1));
      case "restore" -> new Request.Restore(words.stream().skip(1).map(Long::valueOf).toList());
      case "restore-since" -> new Request.RestoreSince(words.get(1), Instant.parse(words.get(2)));
      case "purge" -> new Request.Purge(optional.apply(1), optional.apply(2));
      default -> throw new IllegalArgumentException("No such request: " + words.get(0));
    };
  }
}
