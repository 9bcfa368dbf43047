package io.twinbase.hub;

import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Numbers the changes in a {@link ClientChangeIndex}, and says which of the numbers that clients
 * bring back still hold. Each call but {@link #invalidateAll} is part of a transaction of the
 * list's.
 */
final class ChangeVersionTracker {
  private final PrivateSqliteDatabase file;
  private String run = "";

  ChangeVersionTracker(PrivateSqliteDatabase file) {
    this.file = file;
  }

  /**
   * A token names the run that gave it out. After a restore of this file, a later one is then not
   * taken for one of ours.
   */
  int beginRun() {
    run = HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
    file.update("UPDATE runs SET last = (SELECT version FROM state) WHERE last IS NULL");
    return file.update("INSERT INTO runs VALUES (?, NULL)", run);
  }

  void invalidateAll() {
    file.atomically(() -> file.update("DELETE FROM runs") + beginRun());
  }

  long head() {
    return file.number("SELECT version FROM state");
  }

  int advanceTo(long version) {
    return file.update("UPDATE state SET version = ?1 WHERE version <> ?1", version);
  }

  /** The changes up to a version are no longer all known. */
  void forgetThrough(long version) {
    file.update("UPDATE state SET forgotten = ?1 WHERE ?1 > forgotten", version);
  }

  /** It holds for one list and one set of claims. */
  String token(RegisteredClient client, long version) {
    return run + "." + claims(client) + "." + version;
  }

  /**
   * Empty unless the token is this list's and this client's, and all changes after it are known.
   */
  Optional<Long> versionOf(String token, RegisteredClient client) {
    Matcher parts = Pattern.compile("(\\w+)\\." + claims(client) + "\\.(\\d{1,18})").matcher(token);
    if (!parts.matches()) {
      return Optional.empty();
    }
    return Optional.of(Long.parseLong(parts.group(2)))
        .filter(given -> given >= file.number("SELECT forgotten FROM state"))
        .filter(
            given ->
                file.number(
                        "SELECT count(*) FROM runs WHERE id = ? AND coalesce(last, ?) >= ?",
                        parts.group(1),
                        head(),
                        given)
                    > 0);
  }

  private static String claims(RegisteredClient client) {
    return HexFormat.of()
        .formatHex(
            Sha256Digests.of(Json.compact(new Value.Struct(client.claims()))), 0, Long.BYTES);
  }
}
