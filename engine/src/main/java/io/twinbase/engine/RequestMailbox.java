package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.request.Request;
import io.twinbase.ledger.SharedNoteStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/**
 * The requests for the process that holds a lock, and its replies. They are on the shelf rather
 * than in the ledger, so that a busy engine never has to give up the ledger for them.
 */
final class RequestMailbox {
  static final String REQUEST = ".request";
  static final String REPLY = ".reply";

  private static final Logger LOG = LoggerFactory.getLogger(RequestMailbox.class);

  private final SharedNoteStore noteStore;
  private final String folder;
  private final Map<String, PendingRequest> unanswered = new LinkedHashMap<>();

  RequestMailbox(SharedNoteStore noteStore, int part) {
    this.noteStore = noteStore;
    folder = folderOf(part);
  }

  static String folderOf(int part) {
    return LedgerWorkspace.noteOf("requests", part);
  }

  private List<String> posted() {
    return noteStore.list(folder).stream()
        .filter(name -> name.endsWith(REQUEST))
        .map(name -> folder + "/" + name.replace(REQUEST, ""))
        .toList();
  }

  /**
   * Passes on each request that has yet to be answered. One that has been decided is seen through,
   * even if its sender has gone.
   */
  void forEach(Consumer<PendingRequest> handler) {
    List<String> posted = posted();
    unanswered
        .entrySet()
        .removeIf(each -> !each.getValue().isDecided() && !posted.contains(each.getKey()));
    posted.stream().filter(name -> !unanswered.containsKey(name)).forEach(this::open);
    // Handling one may take turns of the engine, between which others are answered.
    for (String name : List.copyOf(unanswered.keySet())) {
      Optional.ofNullable(unanswered.get(name)).ifPresent(handler);
    }
  }

  private void open(String name) {
    SharedNoteCodec.read(noteStore, name + REQUEST)
        .ifPresent(
            words -> {
              Request request = SharedNoteCodec.request(words.subList(2, words.size()));
              if (!(request instanceof Request.CatchUp || request instanceof Request.Flush)) {
                // Kafka Connect brings an SLF4J that has no pairs of keys and values.
                MDC.put("actor", words.get(0));
                LOG.info("{} asked to {}", words.get(0), request.describe());
                MDC.remove("actor");
              }
              unanswered.put(
                  name, new PendingRequest(request, PendingRequest.Origin.valueOf(words.get(1))));
            });
  }

  void answer(PendingRequest pendingRequest, Optional<Problem> problem) {
    unanswered.entrySet().stream()
        .filter(each -> each.getValue().equals(pendingRequest))
        .map(Map.Entry::getKey)
        .findFirst()
        .ifPresent(
            name -> {
              unanswered.remove(name);
              // The reply comes first, or the sender would take the request for lost and send it
              // again.
              if (noteStore.get(name + REQUEST).isPresent()) {
                SharedNoteCodec.write(
                    noteStore, name + REPLY, problem.map(SharedNoteCodec::of).orElse(List.of()));
              }
              noteStore.remove(name + REQUEST);
            });
  }

  /** Drops what was left for an earlier process. Its senders are gone, or will send again. */
  void clear() {
    posted().forEach(name -> noteStore.remove(name + REQUEST));
  }
}
