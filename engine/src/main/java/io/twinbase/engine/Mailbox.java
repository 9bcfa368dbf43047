package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.ledger.Shelf;
import io.twinbase.engine.sync.Request;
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
final class Mailbox {
  static final String REQUEST = ".request";
  static final String REPLY = ".reply";

  private static final Logger LOG = LoggerFactory.getLogger(Mailbox.class);

  private final Shelf shelf;
  private final String folder;
  private final Map<String, Errand> unanswered = new LinkedHashMap<>();

  Mailbox(Shelf shelf, int part) {
    this.shelf = shelf;
    folder = folderOf(part);
  }

  static String folderOf(int part) {
    return Workspace.noteOf("requests", part);
  }

  private List<String> posted() {
    return shelf.list(folder).stream()
        .filter(name -> name.endsWith(REQUEST))
        .map(name -> folder + "/" + name.replace(REQUEST, ""))
        .toList();
  }

  /**
   * Passes on each request that has yet to be answered. One that has been decided is seen through,
   * even if its sender has gone.
   */
  void forEach(Consumer<Errand> handler) {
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
    Notes.read(shelf, name + REQUEST)
        .ifPresent(
            words -> {
              Request request = Notes.request(words.subList(2, words.size()));
              if (!(request instanceof Request.CatchUp || request instanceof Request.Flush)) {
                // Kafka Connect brings an SLF4J that has no pairs of keys and values.
                MDC.put("actor", words.get(0));
                LOG.info("{} asked to {}", words.get(0), request.describe());
                MDC.remove("actor");
              }
              unanswered.put(name, new Errand(request, Errand.Origin.valueOf(words.get(1))));
            });
  }

  void answer(Errand errand, Optional<Problem> problem) {
    unanswered.entrySet().stream()
        .filter(each -> each.getValue().equals(errand))
        .map(Map.Entry::getKey)
        .findFirst()
        .ifPresent(
            name -> {
              unanswered.remove(name);
              // The reply comes first, or the sender would take the request for lost and send it
              // again.
              if (shelf.get(name + REQUEST).isPresent()) {
                Notes.write(shelf, name + REPLY, problem.map(Notes::of).orElse(List.of()));
              }
              shelf.remove(name + REQUEST);
            });
  }

  /** Drops what was left for an earlier process. Its senders are gone, or will send again. */
  void clear() {
    posted().forEach(name -> shelf.remove(name + REQUEST));
  }
}
