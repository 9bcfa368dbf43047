package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.request.Request;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.SharedNoteStore;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A request on its way to every {@link RequestMailbox} of a sync, and the replies to it. */
final class OutgoingRequest implements AutoCloseable {
  private static final Duration LONGEST_VACANCY = Duration.ofSeconds(30);

  private final SharedNoteStore noteStore;
  private final boolean isForAll;
  private Instant servedAt = Instant.now();
  private final List<String> words;
  private final List<String> names;
  private final Map<String, List<String>> replies = new LinkedHashMap<>();

  OutgoingRequest(
      LedgerWorkspace workspace, Request request, PendingRequest.Origin origin, String actor) {
    noteStore = workspace.noteStore();
    isForAll = !concernsSome(request);
    words =
        Stream.concat(Stream.of(actor, origin.name()), SharedNoteCodec.of(request).stream())
            .toList();
    // Requests are taken in the order of their ids.
    String id =
        "%020d-%s"
            .formatted(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()), UUID.randomUUID());
    names =
        workspace.mailboxParts().stream()
            .map(part -> RequestMailbox.folderOf(part) + "/" + id)
            .toList();
  }

  /**
   * Posts it wherever it is neither waiting nor answered, as a process that has just started drops
   * the requests that it finds. Says whether all have carried it out, and throws the problem that
   * it met.
   */
  boolean sendAndPoll() {
    names.stream()
        .filter(name -> noteStore.get(name + RequestMailbox.REQUEST).isEmpty() && !collect(name))
        .forEach(name -> SharedNoteCodec.write(noteStore, name + RequestMailbox.REQUEST, words));
    return isSettled();
  }

  /** Like {@link #sendAndPoll}, and posts nothing. */
  boolean wasAnswered() {
    names.forEach(this::collect);
    return isSettled();
  }

  private boolean collect(String name) {
    if (!replies.containsKey(name)) {
      SharedNoteCodec.read(noteStore, name + RequestMailbox.REPLY)
          .ifPresent(reply -> replies.put(name, reply));
    }
    return replies.containsKey(name);
  }

  private boolean isSettled() {
    if (replies.size() < names.size()) {
      return false;
    }
    verdict().ifPresent(OpenStores::fail);
    return true;
  }

  /**
   * A request for one record or conflict is declined by every partition but its own, and that one
   * has the most to say if it declines too.
   */
  private Optional<Problem> verdict() {
    List<Problem> problems =
        replies.values().stream()
            .flatMap(reply -> SharedNoteCodec.problem(reply).stream())
            .toList();
    return problems.stream()
        .filter(problem -> isForAll || problem.kind() != Problem.Kind.SETUP)
        .findFirst()
        .or(
            () ->
                problems.stream()
                    .filter(unused -> problems.size() == names.size())
                    .max(
                        Comparator.comparing(
                            problem -> problem.reason().length() + problem.fix().length())));
  }

  /** Whether a partition may well have nothing that a request is about. */
  private static boolean concernsSome(Request request) {
    return request instanceof Request.Resolve
        || request instanceof Request.ResolveWith
        || request instanceof Request.KeepBoth
        || request instanceof Request.Provided
        || request instanceof Request.Discard
        || request instanceof Request.Resume
        || (request instanceof Request.Retry retry && retry.parked() != null);
  }

  /** Whether some part has been {@code vacant} at every call for a long while. */
  boolean hasTimedOut(boolean vacant) {
    servedAt = vacant ? servedAt : Instant.now();
    return Instant.now().isAfter(servedAt.plus(LONGEST_VACANCY));
  }

  /** Withdraws it. */
  @Override
  public void close() {
    names.forEach(
        name ->
            Stream.of(RequestMailbox.REQUEST, RequestMailbox.REPLY)
                .forEach(kind -> noteStore.remove(name + kind)));
  }
}
