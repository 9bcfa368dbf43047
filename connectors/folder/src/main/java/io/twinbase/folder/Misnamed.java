package io.twinbase.folder;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reads files, and remembers those whose {@code _id} is another's name. A file that was renamed by
 * mistake leaves its own name empty, and that must not count as a delete while the file is there.
 */
final class Misnamed {
  private final Map<Claim, Key> claimants = new HashMap<>();
  // The feed's thread reads this one.
  private final Map<Claim, Key> heldUp = new ConcurrentHashMap<>();

  /** A key as text, since an {@code _id} in JSON has lost its type. */
  private record Claim(String dataset, String key) {}

  Optional<DocumentFile> read(Path folder, Dataset dataset, Key key) throws IOException {
    Optional<DocumentFile> file = DocumentFile.read(folder, dataset, key);
    file.map(DocumentFile::claims)
        .ifPresent(claimed -> claimants.put(new Claim(dataset.name(), claimed), key));
    Claim claim = new Claim(dataset.name(), key.toString());
    Key claimant = file.isEmpty() ? claimants.get(claim) : null;
    if (claimant == null) {
      return file;
    }
    // Set before the look, so that a change just after it is announced for this key too.
    heldUp.put(new Claim(dataset.name(), claimant.toString()), key);
    if (DocumentFile.read(folder, dataset, claimant)
        .map(DocumentFile::claims)
        .filter(claim.key()::equals)
        .isEmpty()) {
      claimants.remove(claim);
      return file;
    }
    return DocumentFile.unreadable(
        FileNames.of(claimant),
        "it has this record's _id; give it back its name, or remove it to delete the record");
  }

  /** The key that was found unreadable because of this file. */
  Optional<Key> heldUpBy(Dataset dataset, Key file) {
    return Optional.ofNullable(heldUp.get(new Claim(dataset.name(), file.toString())));
  }
}
