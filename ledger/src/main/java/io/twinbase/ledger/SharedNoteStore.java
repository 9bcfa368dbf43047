package io.twinbase.ledger;

import java.util.List;
import java.util.Optional;

/** Short texts that the processes of one sync leave for each other, beside its ledger. */
public interface SharedNoteStore {
  /** A reader sees all of it or none. A name has at most one slash. */
  void put(String name, String text);

  Optional<String> get(String name);

  void remove(String name);

  /** What follows the slash in the names that have {@code folder} before it, sorted. */
  List<String> list(String folder);

  /** Adds a line to the log of people's actions. */
  void logAction(String line);
}
