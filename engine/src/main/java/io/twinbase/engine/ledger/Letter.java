package io.twinbase.engine.ledger;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.spi.Feed;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tidings on their way from the relay to one partition. They hold keys and times, and nothing else
 * of a record.
 *
 * @param era that of the ledger's {@link LedgerServer.Split}
 * @param run is drawn by each session of the relay
 * @param number counts that session's letters to this partition
 */
public record Letter(long era, long run, long number, List<Tiding> tidings) {
  private static final String FAMILY = "twinbase:";
  private static final String FORMAT = FAMILY + "1:";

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

  /** It is plain text, so that any of Kafka Connect's converters gives it back as it was. */
  public String encode() {
    return FORMAT
        + Base64.getEncoder()
            .encodeToString(
                Encoder.sealed(
                    Headers.NONE,
                    out -> {
                      out.number(era);
                      out.number(run);
                      out.number(number);
                      out.each(tidings, tiding -> write(tiding, out));
                    }));
  }

  /** Empty for text that is no letter. */
  public static Optional<Letter> decode(String text) {
    if (text.startsWith(FAMILY) && !text.startsWith(FORMAT)) {
      throw Problem.setup(
          "The topic has marks of a newer Twinbase.", "Give every worker the same plugin.");
    }
    try {
      return Optional.of(text)
          .filter(ours -> ours.startsWith(FORMAT))
          .map(
              ours ->
                  Decoder.sealed(
                      Base64.getDecoder().decode(ours.substring(FORMAT.length())),
                      Headers.NONE,
                      in ->
                          new Letter(
                              in.number(), in.number(), in.number(), in.each(() -> read(in)))));
    } catch (IllegalArgumentException | Problem garbled) {
      return Optional.empty();
    }
  }

  private static void write(Tiding tiding, Encoder out) {
    if (tiding instanceof Tiding.Marked marked) {
      out.constant(Kind.MARKED);
      out.number(marked.lane());
      write(marked.mark(), out);
      out.each(Stream.ofNullable(marked.row()).toList(), out::key);
    } else if (tiding instanceof Tiding.Linked linked) {
      out.constant(Kind.LINKED);
      out.number(linked.lane());
      out.text(linked.link().table());
      out.key(linked.link().row());
      out.flag(linked.link().cascades());
      write(linked.mark(), out);
    } else if (tiding instanceof Tiding.Rekeyed rekeyed) {
      out.constant(Kind.REKEYED);
      out.number(rekeyed.lane());
      out.key(rekeyed.key());
    } else if (tiding instanceof Tiding.Expired expired) {
      out.constant(Kind.EXPIRED);
      out.number(expired.lane());
      out.key(expired.key());
    } else if (tiding instanceof Tiding.Rescan rescan) {
      out.constant(Kind.RESCAN);
      out.number(rescan.lane());
    } else if (tiding instanceof Tiding.Repairing repairing) {
      out.constant(Kind.REPAIRING);
      out.number(repairing.lane());
    } else if (tiding instanceof Tiding.Rewound rewound) {
      out.constant(Kind.REWOUND);
      out.number(rewound.lane());
    } else if (tiding instanceof Tiding.Wiped wiped) {
      out.constant(Kind.WIPED);
      out.number(wiped.lane());
      out.text(wiped.dataset());
    } else if (tiding instanceof Tiding.Doubted doubted) {
      out.constant(Kind.DOUBTED);
      out.text(doubted.table().store());
      out.text(doubted.table().dataset());
    } else if (tiding instanceof Tiding.Passed passed) {
      out.constant(Kind.PASSED);
      out.number(passed.barrier());
      out.each(
          passed.stores().entrySet(),
          store -> {
            out.text(store.getKey());
            out.each(
                store.getValue().stream().toList(),
                sweep -> {
                  out.number(sweep.every().toMillis());
                  out.each(sweep.blind(), out::text);
                });
          });
    }
  }

  private static void write(Marks.Mark mark, Encoder out) {
    MarkCodec.write(out, mark);
    out.instant(mark.deletedAt());
  }

  private static Tiding read(Decoder in) {
    return switch (in.constant(Kind.values())) {
      case MARKED ->
          new Tiding.Marked(
              (int) in.number(), mark(in), in.each(in::key).stream().findFirst().orElse(null));
      case LINKED ->
          new Tiding.Linked(
              (int) in.number(), new Links.Link(in.text(), in.key(), in.flag()), mark(in));
      case REKEYED -> new Tiding.Rekeyed((int) in.number(), in.key());
      case EXPIRED -> new Tiding.Expired((int) in.number(), in.key());
      case RESCAN -> new Tiding.Rescan((int) in.number());
      case REPAIRING -> new Tiding.Repairing((int) in.number());
      case REWOUND -> new Tiding.Rewound((int) in.number());
      case WIPED -> new Tiding.Wiped((int) in.number(), in.text());
      case DOUBTED -> new Tiding.Doubted(new Place(in.text(), in.text()));
      case PASSED ->
          new Tiding.Passed(
              in.number(),
              in.pairs(
                  in::text,
                  () ->
                      in
                          .each(
                              () ->
                                  new Feed.Sweep(
                                      Duration.ofMillis(in.number()),
                                      Set.copyOf(in.each(in::text))))
                          .stream()
                          .findFirst()));
    };
  }

  private static Marks.Mark mark(Decoder in) {
    return MarkCodec.read(in).withDeletedAt(in.instant());
  }
}
