package io.twinbase.folder;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change feed that watches the collections' folders. A folder keeps no log, so every restart
 * invalidates all collections. A delete looks the same as the middle of an editor's save, so the
 * feed never reports one. The engine finds the file missing instead, and waits before it treats
 * that as a delete.
 */
final class FolderFeed implements ChangeFeed {
  private static final Duration WAIT = Duration.ofMillis(100);
  // How long a missing folder may take to be replaced. The engine waits longer for a missing file.
  private static final Duration SWAP = Duration.ofMillis(200);
  private static final Duration LULL = Duration.ofMillis(30);

  private final FolderStore store;
  private final MisnamedFileTracker misnamedFiles;
  private final WatchService watcher;
  private final List<Dataset> datasets;
  private final Map<Dataset, Optional<WatchKey>> watches = new HashMap<>();
  private final Queue<FeedEvent> pending = new ArrayDeque<>();
  // The folders that existed at the last check. The feed's position lists them.
  private final Set<String> present = new TreeSet<>();
  private volatile long heardUpTo = System.nanoTime() - 1;
  private volatile long hurryUntil = heardUpTo;

  FolderFeed(
      FolderStore store,
      MisnamedFileTracker misnamedFiles,
      Path root,
      List<Dataset> datasets,
      @Nullable String position)
      throws IOException {
    this.store = store;
    this.misnamedFiles = misnamedFiles;
    this.datasets = datasets;
    watcher = root.getFileSystem().newWatchService();
    if (position != null) {
      Stream.of(position.split("/", -1)).skip(1).forEach(present::add);
    }
    followFolders().stream()
        .filter(event -> position != null || event instanceof FeedEvent.Position)
        .forEach(pending::add);
  }

  /**
   * Renews the watches. A folder may be created, removed or replaced at any time, and an existing
   * watch stays on the old folder.
   */
  private List<FeedEvent> followFolders() throws IOException {
    List<FeedEvent> events = new ArrayList<>();
    for (Dataset dataset : datasets) {
      String name = FileNameCodec.escape(dataset.name());
      Optional<WatchKey> watch = watch(store.folder(dataset));
      if (watch.isEmpty() && present.contains(name)) {
        LockSupport.parkNanos(SWAP.toNanos());
        watch = watch(store.folder(dataset));
      }
      Optional<WatchKey> earlier = watches.put(dataset, watch);
      if (!watch.equals(earlier)) {
        if (watch.isPresent()) {
          present.add(name);
        } else if (present.remove(name)) {
          events.add(new FeedEvent.DatasetWiped(dataset.name()));
        }
        events.add(new FeedEvent.DatasetInvalidated(dataset.name()));
        if (earlier != null) {
          earlier.ifPresent(WatchKey::cancel);
        }
      }
    }
    if (!events.isEmpty()) {
      events.add(
          new FeedEvent.Position(
              "watching" + present.stream().map(name -> "/" + name).collect(Collectors.joining())));
    }
    return events;
  }

  /** Watches a folder if it exists. A folder that is already watched returns the same key. */
  private Optional<WatchKey> watch(Path folder) throws IOException {
    try {
      return Optional.of(
          folder.register(
              watcher,
              StandardWatchEventKinds.ENTRY_CREATE,
              StandardWatchEventKinds.ENTRY_MODIFY,
              StandardWatchEventKinds.ENTRY_DELETE));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    long began = System.nanoTime();
    boolean lull = true;
    try {
      Duration wait = hurryUntil - began > 0 ? LULL : WAIT;
      for (WatchKey key = watcher.poll(wait.toMillis(), TimeUnit.MILLISECONDS);
          key != null;
          key = watcher.poll()) {
        take(key);
        lull = false;
      }
      pending.addAll(store.io(this::followFolders));
    } catch (ClosedWatchServiceException closed) {
      return;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return;
    }
    while (!pending.isEmpty()) {
      sink.accept(pending.remove());
    }
    heardUpTo = Math.max(heardUpTo, lull ? began : began - WAIT.toNanos());
  }

  private void take(WatchKey key) {
    Dataset dataset =
        datasets.stream()
            .filter(watched -> Optional.of(key).equals(watches.get(watched)))
            .findFirst()
            .orElse(null);
    for (WatchEvent<?> event : key.pollEvents()) {
      if (dataset != null && event.kind().equals(StandardWatchEventKinds.OVERFLOW)) {
        pending.add(new FeedEvent.DatasetInvalidated(dataset.name()));
      } else if (dataset != null && FileNameCodec.isDocument(event.context().toString())) {
        Key named = FileNameCodec.keyOf(dataset, event.context().toString());
        Stream.concat(Stream.of(named), misnamedFiles.keyBlockedBy(dataset, named).stream())
            .forEach(
                each ->
                    pending.add(
                        new FeedEvent.Change(
                            dataset.name(), each, FeedEvent.Kind.TOUCHED, Instant.now())));
      }
    }
    key.reset();
  }

  /**
   * The operating system reports a change slightly after it happens. So a barrier passes after a
   * quiet period, or after a fixed delay if events keep arriving.
   */
  @Override
  public BooleanSupplier barrier() {
    long asked = System.nanoTime();
    hurryUntil = asked + WAIT.toNanos() * 2;
    return () -> heardUpTo - asked >= 0;
  }

  @Override
  public void close() {
    try {
      watcher.close();
    } catch (IOException alreadyBroken) {
      // Nothing is left to release.
    }
  }
}
