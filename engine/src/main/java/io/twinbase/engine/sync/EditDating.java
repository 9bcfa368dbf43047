package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.ChangeTimes;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Redating;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.FieldTimes;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.endpoint.RowLocator;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gives the edits that a read has found the times that the change feeds report for them. */
final class EditDating {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;

  EditDating(Ledger ledger, Scheduler scheduler, Books books) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
  }

  /** {@code undated} is whether a change that no feed has reported can be of any age. */
  static Sighting sighting(Lane lane, Read read, boolean undated) {
    Marks.Mark mark = read.mark();
    return new Sighting(
        lane.side(),
        read.found().content(),
        editedAt(read, undated),
        mark.deletedAt(),
        read.at(),
        LossRules.modeOf(lane),
        times(lane, mark, read.entry(), read.found()),
        KeyEvidence.of(lane, read));
  }

  private static Instant editedAt(Read read, boolean undated) {
    Instant modifiedAt = read.found().modifiedAt();
    if (modifiedAt != null) {
      return modifiedAt.isAfter(read.at()) ? read.at() : modifiedAt;
    }
    // Outside a rescan, a change that the feed has yet to announce was made a moment ago.
    return read.mark().editedAt().equals(Debt.UNKNOWN) && !undated && !read.mark().explainsLoss()
        ? read.at()
        : read.mark().editedAt();
  }

  static ChangeTimes times(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    return mark.history().isEmpty()
        ? ChangeTimes.NONE
        : new FieldTimes(
            lane.route().mapping(),
            lane.side(),
            lane.endpoint(),
            mark.key(),
            mark.history(),
            entry.seen(lane.side()),
            found.content(),
            found.locator());
  }

  /** Dates a side's merged edits by a mark that was made after the read which showed them. */
  static Entry redated(Lane lane, Marks.Mark mark, Entry entry, RowLocator locator) {
    return mark.history().isEmpty()
        ? Redating.byRecord(entry, lane.side(), mark.editedAt())
        : Redating.byField(
            entry,
            lane.side(),
            new FieldTimes(
                lane.route().mapping(),
                lane.side(),
                lane.endpoint(),
                mark.key(),
                mark.history(),
                entry.seen(lane.side()),
                entry.seen(lane.side()),
                locator));
  }

  /**
   * Adds what the feeds have reported since some records were read. Either side's last read may
   * have shown edits whose events came after it.
   */
  List<Read> withLatestTimes(Lane lane, List<Read> reads) {
    Lane other = lane.opposite();
    Map<Key, Marks.Mark> theirs = new LinkedHashMap<>();
    reads.forEach(
        read ->
            ledger
                .marks()
                .peek(other.id(), read.mark().key())
                .ifPresent(mark -> theirs.put(mark.key(), mark)));
    Map<Key, Reading> located = locate(other, theirs);
    List<Read> dated = new ArrayList<>();
    for (Read read : reads) {
      Key key = read.mark().key();
      // The events that came meanwhile may have changed the entry, as a row's new key does.
      Entry entry = books.entry(lane.route(), key);
      Marks.Mark opposite = theirs.get(key);
      if (opposite != null) {
        RowLocator locator =
            located.get(key) instanceof Reading.Found found ? found.locator() : RowLocator.NONE;
        entry = redated(other, opposite, entry, locator);
      }
      Marks.Mark mark =
          ledger
              .marks()
              .peek(lane.id(), key)
              .map(later -> read.mark().and(later.until(read.at())))
              .orElse(read.mark());
      dated.add(new Read(mark, read.found(), entry, read.at()));
    }
    return dated;
  }

  /** Only a read tells which element an index or a row's key stands for. */
  private Map<Key, Reading> locate(Lane lane, Map<Key, Marks.Mark> marks) {
    List<Key> keys =
        marks.values().stream()
            .filter(mark -> !mark.history().isEmpty())
            .map(Marks.Mark::key)
            .toList();
    return keys.isEmpty() || lane.route().mapping().root().embeds().isEmpty()
        ? Map.of()
        : lane.ask(() -> lane.endpoint().readSome(keys), scheduler).orElse(Map.of());
  }
}
