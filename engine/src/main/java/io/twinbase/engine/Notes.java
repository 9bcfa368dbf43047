package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.sync.Request;
import io.twinbase.spi.Json;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Short lists of words that processes leave for each other in the ledger's folder. */
final class Notes {
  private Notes() {}

  /** A reader sees the whole note or none. */
  static void write(Workspace workspace, Path file, List<String> words) {
    Path draft = file.resolveSibling("." + file.getFileName());
    String json =
        Json.compact(new Value.Array(words.stream().<Value>map(Value.Text::new).toList()));
    workspace.io(
        () ->
            Files.move(
                Files.writeString(PrivateFiles.touch(draft), json),
                file,
                StandardCopyOption.ATOMIC_MOVE));
  }

  static Optional<List<String>> read(Workspace workspace, Path file) {
    return workspace.io(
        () -> {
          try {
            return Optional.of(
                ((Value.Array) Json.parse(Files.readAllBytes(file)))
                    .elements().stream().map(Values::text).toList());
          } catch (NoSuchFileException e) {
            return Optional.empty();
          }
        });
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

  static List<String> of(Request request) {
    if (request instanceof Request.Resolve resolve) {
      return List.of("resolve", Long.toString(resolve.conflict()), resolve.store());
    } else if (request instanceof Request.Resume resume) {
      return List.of("resume", resume.mapping(), Boolean.toString(resume.restore()));
    } else if (request instanceof Request.Restart restart) {
      return List.of("restart", restart.mapping(), restart.prefer());
    }
    return Stream.concat(Stream.of("sync"), Stream.ofNullable(((Request.Sync) request).prefer()))
        .toList();
  }

  static Request request(List<String> words) {
    return switch (words.get(0)) {
      case "resolve" -> new Request.Resolve(Long.parseLong(words.get(1)), words.get(2));
      case "resume" -> new Request.Resume(words.get(1), Boolean.parseBoolean(words.get(2)));
      case "restart" -> new Request.Restart(words.get(1), words.get(2));
      default -> new Request.Sync(words.size() > 1 ? words.get(1) : null);
    };
  }
}
