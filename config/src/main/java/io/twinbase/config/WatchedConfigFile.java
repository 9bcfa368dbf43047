package io.twinbase.config;

import io.twinbase.core.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Loads a configuration file, and detects edits that are made while it is in use. */
public final class WatchedConfigFile {
  private final Path path;
  private final Map<String, String> environment;
  private Value.Bytes inUse = new Value.Bytes(new byte[0]);
  private Value.Bytes lastSeen = inUse;

  public WatchedConfigFile(Path path) {
    this(path, System.getenv());
  }

  public WatchedConfigFile(Path path, Map<String, String> environment) {
    this.path = path;
    this.environment = environment;
  }

  public Path path() {
    return path;
  }

  /**
   * Loads the file's current content. The file still counts as edited until {@link #markInUse} is
   * called.
   */
  public Config load() {
    lastSeen = content();
    return Config.load(path, environment);
  }

  /** Records that the most recently loaded content is now in use. */
  public void markInUse() {
    inUse = lastSeen;
  }

  /** How the file compares with the content in use, and with its content at the previous check. */
  public enum State {
    IN_USE,
    /** The file has changed since the previous check, and may be only partly saved. */
    CHANGING,
    EDITED
  }

  public State poll() {
    Value.Bytes before = lastSeen;
    lastSeen = content();
    return lastSeen.equals(inUse)
        ? State.IN_USE
        : lastSeen.equals(before) ? State.EDITED : State.CHANGING;
  }

  private Value.Bytes content() {
    try {
      return new Value.Bytes(Files.readAllBytes(path));
    } catch (IOException reportedByLoad) {
      return new Value.Bytes(new byte[0]);
    }
  }
}
