package io.twinbase.ledger;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.spi.ChangeFeed;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A message from the relay to one partition. Its events hold keys and times, but no other data of a
 * record.
 *
 * @param epoch the epoch of the ledger's {@link PostgresLedgerManager.Split}
 * @param run an id that each session of the relay chooses anew
 * @param number the sequence number among that session's messages to this partition
 */
public record DirtyKeyMessage(long epoch, long run, long number, List<TracedFeedEvent> events) {
  private static final String PREFIX = "twinbase:";
  private static final String VERSIONED_PREFIX = PREFIX + "1:";

  /** The order is part of the format. */
  private enum Kind {
    MARKED,
    LINKED,
    RESCAN,
    WIPED,
    DOUBTED,
    PASSED,
    REWOUND,
    REKEYED,
    REPAIRING,
    EXPIRED
  }

  /**
   * Encodes the message as plain text, so that every Kafka Connect converter returns it unchanged.
   */
  public String encode() {
    return VERSIONED_PREFIX
        + Base64.getEncoder()
            .encodeToString(
                LedgerEncoder.writeChecksummed(
                    ColumnListDictionary.NONE,
                    out -> {
                      out.number(epoch);
                      out.number(run);
                      out.number(number);
                      out.each(events, event -> write(event, out));
                    }));
  }

  /** Decodes a message, or returns empty if the text is not a valid message. */
  public static Optional<DirtyKeyMessage> decode(String text) {
    if (text.startsWith(PREFIX) && !text.startsWith(VERSIONED_PREFIX)) {
      throw Problem.setup(
          "The Kafka topic has messages that a newer version of Twinbase wrote.",
          "Install the same version of the Twinbase plugin on every worker.");
    }
    try {
      return Optional.of(text)
          .filter(ours -> ours.startsWith(VERSIONED_PREFIX))
          .map(
              ours ->
                  LedgerDecoder.readChecksummed(
                      Base64.getDecoder().decode(ours.substring(VERSIONED_PREFIX.length())),
                      ColumnListDictionary.NONE,
                      in ->
                          new DirtyKeyMessage(
                              in.number(), in.number(), in.number(), in.each(() -> read(in)))));
    } catch (IllegalArgumentException | Problem garbled) {
      return Optional.empty();
    }
  }

  private static void write(TracedFeedEvent event, LedgerEncoder out) {
    if (event instanceof TracedFeedEvent.KeyDirtied keyDirtied) {
      out.constant(Kind.MARKED);
      out.number(keyDirtied.sideId());
      write(keyDirtied.dirtyKey(), out);
      out.each(Stream.ofNullable(keyDirtied.row()).toList(), out::key);
    } else if (event instanceof TracedFeedEvent.ReferencedRowChanged changed) {
      out.constant(Kind.LINKED);
      out.number(changed.sideId());
      out.text(changed.reference().table());
      out.key(changed.reference().row());
      out.flag(changed.reference().cascades());
      write(changed.dirtyKey(), out);
    } else if (event instanceof TracedFeedEvent.Rekeyed rekeyed) {
      out.constant(Kind.REKEYED);
      out.number(rekeyed.sideId());
      out.key(rekeyed.key());
    } else if (event instanceof TracedFeedEvent.Expired expired) {
      out.constant(Kind.EXPIRED);
      out.number(expired.sideId());
      out.key(expired.key());
    } else if (event instanceof TracedFeedEvent.ScanRequested scanRequested) {
      out.constant(Kind.RESCAN);
      out.number(scanRequested.sideId());
    } else if (event instanceof TracedFeedEvent.Repairing repairing) {
      out.constant(Kind.REPAIRING);
      out.number(repairing.sideId());
    } else if (event instanceof TracedFeedEvent.StoreRestored storeRestored) {
      out.constant(Kind.REWOUND);
      out.number(storeRestored.sideId());
    } else if (event instanceof TracedFeedEvent.Wiped wiped) {
      out.constant(Kind.WIPED);
      out.number(wiped.sideId());
      out.text(wiped.dataset());
    } else if (event instanceof TracedFeedEvent.TableInvalidated tableInvalidated) {
      out.constant(Kind.DOUBTED);
      out.text(tableInvalidated.table().store());
      out.text(tableInvalidated.table().dataset());
    } else if (event instanceof TracedFeedEvent.BarrierPassed passed) {
      out.constant(Kind.PASSED);
      out.number(passed.barrier());
      out.each(
          passed.stores().entrySet(),
          store -> {
            out.text(store.getKey());
            out.each(
                store.getValue().stream().toList(),
                scanPolicy -> {
                  out.number(scanPolicy.every().toMillis());
                  out.each(scanPolicy.missesUpdatesIn(), out::text);
                });
          });
    }
  }

  /** The released message format has the delete's time last, so the codec must not write it too. */
  private static void write(DirtyKeys.DirtyKey dirtyKey, LedgerEncoder out) {
    DirtyKeyCodec.write(out, dirtyKey.withDeletedAt(DirtyKeys.NOT_DELETED));
    out.instant(dirtyKey.deletedAt());
  }

  private static TracedFeedEvent read(LedgerDecoder in) {
    return switch (in.constant(Kind.values())) {
      case MARKED ->
          new TracedFeedEvent.KeyDirtied(
              (int) in.number(), dirtyKey(in), in.each(in::key).stream().findFirst().orElse(null));
      case LINKED ->
          new TracedFeedEvent.ReferencedRowChanged(
              (int) in.number(),
              new BackReferences.BackReference(in.text(), in.key(), in.flag()),
              dirtyKey(in));
      case REKEYED -> new TracedFeedEvent.Rekeyed((int) in.number(), in.key());
      case EXPIRED -> new TracedFeedEvent.Expired((int) in.number(), in.key());
      case RESCAN -> new TracedFeedEvent.ScanRequested((int) in.number());
      case REPAIRING -> new TracedFeedEvent.Repairing((int) in.number());
      case REWOUND -> new TracedFeedEvent.StoreRestored((int) in.number());
      case WIPED -> new TracedFeedEvent.Wiped((int) in.number(), in.text());
      case DOUBTED -> new TracedFeedEvent.TableInvalidated(new Place(in.text(), in.text()));
      case PASSED ->
          new TracedFeedEvent.BarrierPassed(
              in.number(),
              in.pairs(
                  in::text,
                  () ->
                      in
                          .each(
                              () ->
                                  new ChangeFeed.ScanPolicy(
                                      Duration.ofMillis(in.number()),
                                      Set.copyOf(in.each(in::text))))
                          .stream()
                          .findFirst()));
    };
  }

  private static DirtyKeys.DirtyKey dirtyKey(LedgerDecoder in) {
    return DirtyKeyCodec.read(in).withDeletedAt(in.instant());
  }
}
