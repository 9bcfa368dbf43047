package io.twinbase.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** What one process leaves for the others to know, beside the ledger. */
public final class Notices {
  private final Workspace workspace;

  Notices(Workspace workspace) {
    this.workspace = workspace;
  }

  public void servedAt(String url) {
    Notes.write(workspace, workspace.file("url"), List.of(url));
  }

  /** Where the gateway was last served. */
  public Optional<String> url() {
    return Notes.read(workspace, workspace.file("url")).map(words -> words.get(0));
  }

  private Path verification(String mapping) {
    return workspace.file("verified-" + UUID.nameUUIDFromBytes(mapping.getBytes(UTF_8)));
  }

  void verified(String mapping, String signature, boolean clean) {
    workspace.make();
    Notes.write(
        workspace,
        verification(mapping),
        clean ? List.of(signature, Instant.now().toString()) : List.of());
  }

  /** When a mapping was last verified as it is written now, unless that found a difference. */
  public Optional<Instant> verifiedAt(String mapping, String signature) {
    return Notes.read(workspace, verification(mapping))
        .filter(words -> !words.isEmpty() && words.get(0).equals(signature))
        .map(words -> Instant.parse(words.get(1)));
  }
}
