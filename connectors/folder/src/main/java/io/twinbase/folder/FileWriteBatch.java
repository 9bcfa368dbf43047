package io.twinbase.folder;

import io.twinbase.core.value.Value;
import io.twinbase.spi.nontransactional.ConditionalWriteBatch;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The intent of one batch of file writes, whose files are staged in a work folder. A file system
 * has no compare-and-set, so each write takes steps that cannot lose a concurrent save: move the
 * old file aside, compare it, and hard-link the new file into place, which fails if a file is
 * there.
 *
 * <p>The files in the work folder are the proofs. Write N has {@code N.new} until it has committed,
 * and {@code N.old} once the old file is aside. The {@code N.new} of a delete is empty.
 */
record FileWriteBatch(Path work, Path collection, List<FileWriteBatch.Step> steps) {
  private static final Duration CLOCK_TICKS = Duration.ofMillis(50);

  /**
   * One write. {@code expected} is a digest of the expected content, or "" if the file must not
   * exist.
   */
  record Step(String name, String expected, boolean deletes) {
    static Step of(ConditionalFileWrite fileWrite) {
      return new Step(
          fileWrite.name(),
          fileWrite.expected() == null ? "" : digest(fileWrite.expected().value()),
          fileWrite.replacement() == null);
    }

    static Step decode(String line) {
      String[] parts = line.split("/", -1);
      return new Step(parts[0], parts[1], Boolean.parseBoolean(parts[2]));
    }

    String encode() {
      return name + "/" + expected + "/" + deletes;
    }
  }

  /** A batch that stages these writes in {@code work}, and applies them to {@code collection}. */
  static ConditionalWriteBatch<FileWriteBatch> of(
      Path work, Path collection, List<ConditionalFileWrite> writes) {
    FileWriteBatch batch =
        new FileWriteBatch(work, collection, writes.stream().map(Step::of).toList());
    return new ConditionalWriteBatch<>() {
      @Override
      public FileWriteBatch prepare() {
        return FolderStore.unchecked(
            () -> {
              batch.stage(writes);
              return batch;
            });
      }

      @Override
      public Set<Integer> apply() {
        return FolderStore.unchecked(batch::apply);
      }
    };
  }

  void stage(List<ConditionalFileWrite> fileWrites) throws IOException {
    Files.createDirectories(work);
    Files.createDirectories(collection);
    for (int i = 0; i < steps.size(); i++) {
      Value.Bytes replacement = fileWrites.get(i).replacement();
      Files.write(
          staged(i),
          replacement == null ? new byte[0] : replacement.value(),
          StandardOpenOption.CREATE_NEW,
          StandardOpenOption.SYNC);
    }
    sync(work);
  }

  /**
   * Applies the writes, and returns the positions of those that missed because of a concurrent
   * save.
   */
  Set<Integer> apply() throws IOException {
    Set<Integer> missed = new TreeSet<>();
    for (int i = 0; i < steps.size(); i++) {
      if (!swap(i)) {
        putBack(i);
        missed.add(i);
      }
    }
    sync(collection);
    sync(work);
    return missed;
  }

  private boolean swap(int i) throws IOException {
    Step step = steps.get(i);
    try {
      if (!step.expected().isEmpty()) {
        Files.setPosixFilePermissions(staged(i), Files.getPosixFilePermissions(target(i)));
        // Setting permissions changed the ctime, which wasLinked compares with the modification
        // time.
        Files.setLastModifiedTime(staged(i), FileTime.from(Instant.now()));
        Files.move(target(i), aside(i), StandardCopyOption.ATOMIC_MOVE);
        if (!isAsExpected(i)) {
          return false;
        }
      }
      if (!step.deletes()) {
        Files.createLink(target(i), staged(i));
      }
    } catch (NoSuchFileException | FileAlreadyExistsException somebodyWasFaster) {
      return false;
    }
    Files.delete(staged(i));
    return true;
  }

  /**
   * Finishes or undoes the write that a crash interrupted, and returns the positions that did not
   * commit.
   */
  Set<Integer> recover() throws IOException {
    Set<Integer> missed = new TreeSet<>();
    for (int i = 0; i < steps.size(); i++) {
      if (Files.exists(staged(i)) && !wasLinked(i)) {
        putBack(i);
        missed.add(i);
      } else {
        Files.deleteIfExists(staged(i));
      }
    }
    return missed;
  }

  private boolean wasLinked(int i) throws IOException {
    if (steps.get(i).deletes() || !Files.exists(target(i))) {
      return false;
    }
    // An editor may have replaced the target since it was linked. Removing that link changes the
    // staged file's ctime, which shows that the write did commit.
    Instant changed = ((FileTime) Files.getAttribute(staged(i), "unix:ctime")).toInstant();
    boolean replaced =
        Files.exists(aside(i))
            && changed.isAfter(Files.getLastModifiedTime(staged(i)).toInstant().plus(CLOCK_TICKS));
    return Files.isSameFile(staged(i), target(i)) || replaced;
  }

  private void putBack(int i) throws IOException {
    try {
      Files.createLink(target(i), aside(i));
      Files.delete(aside(i));
    } catch (NoSuchFileException | FileAlreadyExistsException neverAsideOrSavedAgain) {
      // The file was never moved aside, or was saved again. If the old file holds an edit, discard
      // keeps it.
    }
  }

  /**
   * Removes the batch's files. An editor may have written to an old file through a handle that it
   * opened earlier. Such a file returns to the collection under a name that is not a key, so that
   * it shows up as a parked record.
   */
  void discard() throws IOException {
    for (int i = 0; i < steps.size(); i++) {
      if (Files.exists(aside(i))
          && !isAsExpected(i)
          && !(Files.exists(target(i)) && Files.isSameFile(aside(i), target(i)))) {
        String name = steps.get(i).name();
        Files.move(
            aside(i),
            collection.resolve(
                name.substring(0, Math.min(name.length(), 200))
                    + "~displaced-"
                    + work.getFileName()
                    + "-"
                    + i
                    + ".json"));
      }
    }
    removeFolder(work);
  }

  /** Makes a folder's entries durable. */
  static void sync(Path folder) throws IOException {
    try (FileChannel channel = FileChannel.open(folder)) {
      channel.force(true);
    }
  }

  static void removeFolder(Path folder) throws IOException {
    for (String name : FolderStore.list(folder)) {
      Files.delete(folder.resolve(name));
    }
    Files.deleteIfExists(folder);
  }

  private boolean isAsExpected(int i) throws IOException {
    return digest(Files.readAllBytes(aside(i))).equals(steps.get(i).expected());
  }

  private static String digest(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JVM has SHA-256", e);
    }
  }

  private Path target(int i) {
    return collection.resolve(steps.get(i).name());
  }

  private Path staged(int i) {
    return work.resolve(i + ".new");
  }

  private Path aside(int i) {
    return work.resolve(i + ".old");
  }
}
