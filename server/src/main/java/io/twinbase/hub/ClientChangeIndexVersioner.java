package io.twinbase.hub;

import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Assigns versions to the changes in a {@link ClientChangeIndex}, and checks whether the version
 * tokens that clients send back are still valid. Every method except {@link #invalidateAll} runs
 * within a transaction of the index.
 */
final class ClientChangeIndexVersioner {
  private final OfflineClientStateDatabase file;
  private String run = "";

  ClientChangeIndexVersioner(OfflineClientStateDatabase file) {
    this.file = file;
  }

  /**
   * Starts a new run. Each token names the run that issued it, so after this file is restored from
   * a backup, the tokens issued since the backup are rejected.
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

  /** Records that the changes up to the given version are no longer all known. */
  void forgetThrough(long version) {
    file.update("UPDATE state SET forgotten = ?1 WHERE ?1 > forgotten", version);
  }

  /**
   * Returns a version token, which is valid only for this index and the client's current claims.
   */
  String token(RegisteredClient client, long version) {
    return run + "." + claims(client) + "." + version;
  }

  /**
   * Returns a token's version. The result is empty unless this index issued the token for the
   * client's claims, and still knows every change after it.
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
            DigestUtils.sha256(Json.compact(new Value.Struct(client.claims()))), 0, Long.BYTES);
  }
}
