package io.twinbase.folder;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A writer's receipt in {@code DIR/.twinbase}. It is saved before a batch's first change, with the
 * steps, and again after its last, with those that were missed. A lock on {@code .twinbase/lock} is
 * held throughout, so the fence waits for a live writer, and programs can take turns with Twinbase.
 */
final class FolderReceiptFile {
  private static final String FORMAT = "1";

  private final StoreSettings settings;
  private final Path root;
  private final Path home;
  private final Path file;
  private final Path batches;
  private long epoch;
  private long landed;

  FolderReceiptFile(StoreSettings settings, Path root) {
    this.settings = settings;
    this.root = root;
    home = root.resolve(".twinbase");
    file = home.resolve(settings.writer() + ".receipt");
    batches = home.resolve(settings.writer() + ".batches");
  }

  boolean exists() {
    return Files.exists(file);
  }

  BatchReceipt fence() throws IOException {
    if (!Files.exists(home)) {
      Files.writeString(Files.createDirectories(home).resolve(".gitignore"), "*\n");
    }
    return locked(
        () -> {
          Properties saved = load();
          epoch = number(saved, "epoch") + 1;
          saved.setProperty("epoch", Long.toString(epoch));
          if (!saved.containsKey("missed")) {
            setMissed(saved, batch(saved).recover());
          }
          BatchReceipt receipt = conclude(saved);
          discard(saved);
          return receipt;
        });
  }

  BatchReceipt commit(
      Path collection, List<ConditionalFileWrite> fileWrites, long number, byte[] body)
      throws IOException {
    return locked(
        () -> {
          Properties last = load();
          if (number(last, "epoch") != epoch || number(last, "batch") != landed) {
            throw BatchReceipt.fenced(settings, number(last, "epoch") > epoch);
          }
          discard(last);
          Properties next = new Properties();
          next.setProperty("epoch", Long.toString(epoch));
          next.setProperty("batch", Long.toString(number));
          next.setProperty("body", Base64.getEncoder().encodeToString(body));
          next.setProperty("collection", collection.getFileName().toString());
          next.setProperty(
              "steps",
              fileWrites.stream()
                  .map(FileWriteBatch.Step::of)
                  .map(step -> step.name() + "/" + step.expected() + "/" + step.deletes())
                  .collect(joining("\n")));
          FileWriteBatch batch = batch(next);
          batch.stage(fileWrites);
          save(next);
          setMissed(next, batch.apply());
          return conclude(next);
        });
  }

  /** Comes after a fence, which puts back any file that a crash left aside. */
  List<String> remove() throws IOException {
    if (!Files.exists(file)) {
      return List.of();
    }
    fence();
    epoch = 0;
    for (Path own : List.of(batches, home.resolve(settings.writer() + ".draft"), file)) {
      Files.deleteIfExists(own);
    }
    if (!Set.of(".gitignore", "lock").containsAll(FolderStore.list(home))) {
      return List.of("file " + file);
    }
    FileWriteBatch.removeFolder(home);
    return List.of("folder " + home);
  }

  /** Clears away the last batch's files, if they are this writer's. */
  void deleteLastBatchFiles() throws IOException {
    if (epoch > 0) {
      locked(
          () -> {
            Properties saved = load();
            if (number(saved, "epoch") == epoch && saved.containsKey("missed")) {
              discard(saved);
            }
            return saved;
          });
    }
  }

  private static void setMissed(Properties saved, Set<Integer> missed) {
    saved.setProperty("missed", missed.stream().map(String::valueOf).collect(joining("\n")));
  }

  private BatchReceipt conclude(Properties saved) throws IOException {
    save(saved);
    landed = number(saved, "batch");
    return new BatchReceipt(
        landed,
        new Value.Bytes(Base64.getDecoder().decode(saved.getProperty("body", ""))),
        saved.getProperty("missed").lines().map(Integer::valueOf).collect(Collectors.toSet()));
  }

  private void discard(Properties saved) throws IOException {
    batch(saved).discard();
    // A crash while staging leaves a batch that no receipt names.
    for (String abandoned : FolderStore.list(batches)) {
      FileWriteBatch.removeFolder(batches.resolve(abandoned));
    }
  }

  private FileWriteBatch batch(Properties saved) {
    List<FileWriteBatch.Step> steps =
        saved
            .getProperty("steps", "")
            .lines()
            .map(line -> line.split("/", -1))
            .map(
                parts ->
                    new FileWriteBatch.Step(parts[0], parts[1], Boolean.parseBoolean(parts[2])))
            .toList();
    return new FileWriteBatch(
        batches.resolve(saved.getProperty("batch", "0")),
        root.resolve(saved.getProperty("collection", "")),
        steps);
  }

  private static long number(Properties saved, String name) {
    return Long.parseLong(saved.getProperty(name, "0"));
  }

  private Properties load() throws IOException {
    Properties saved = new Properties();
    if (Files.exists(file)) {
      saved.load(new ByteArrayInputStream(Files.readAllBytes(file)));
      if (!FORMAT.equals(saved.getProperty("format"))) {
        throw Problem.setup(
            "The receipt " + file + " is damaged, or from a newer Twinbase.",
            "Upgrade Twinbase, or remove the file and run 'twinbase status'.");
      }
    }
    return saved;
  }

  private void save(Properties saved) throws IOException {
    saved.setProperty("format", FORMAT);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    saved.store(text, null);
    Path draft = home.resolve(settings.writer() + ".draft");
    Files.write(
        draft,
        text.toByteArray(),
        StandardOpenOption.CREATE,
        StandardOpenOption.TRUNCATE_EXISTING,
        StandardOpenOption.SYNC);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    sync(home);
  }

  /** Makes a folder's entries durable. */
  static void sync(Path folder) throws IOException {
    try (FileChannel channel = FileChannel.open(folder)) {
      channel.force(true);
    }
  }

  private <T> T locked(FolderStore.Io<T> work) throws IOException {
    // A file lock is the whole process's, so its threads take turns here first.
    synchronized (FolderReceiptFile.class) {
      try (FileChannel channel =
          FileChannel.open(
              home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        channel.lock();
        return work.run();
      }
    }
  }
}
