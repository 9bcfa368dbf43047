package io.twinbase.ledger;

import java.util.List;
import java.util.Optional;

/** Short texts that the processes of one sync leave for each other, beside its ledger. */
public interface InterProcessNoteStore {
  /** Stores a note atomically. A name has at most one slash. */
  void put(String name, String text);

  Optional<String> get(String name);

  void remove(String name);

  /** Returns the sorted names of the notes in a folder, without the folder and its slash. */
  List<String> list(String folder);

  /** Adds a line to the log of users' actions. */
  void logAction(String line);
}
