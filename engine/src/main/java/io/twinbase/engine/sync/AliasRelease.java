package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Selection;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.KeyReuse;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Identities;
import io.twinbase.engine.ledger.Marks;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Ends the alias between a document that has an id of its own and the key of its deleted row, so
 * that a new row under that key gets a new document.
 */
final class AliasRelease {
  private AliasRelease() {}

  /** Whether the record's document has an id of its own, which a new row must not inherit. */
  static boolean isAtStake(Lane lane, Key record) {
    return holdsKeys(lane) && identities(lane).hasOwnId(record);
  }

  /** Whether the read has found a new row under the alias. */
  static boolean isDue(Lane lane, Read read, KeyReuse reuse) {
    return holdsKeys(lane) && reuse.isNewRecord() && isAtStake(lane, read.mark().key());
  }

  /**
   * A record is gone on both sides. A row that is only flagged keeps its alias, since the row can
   * come back, and only a read tells whether the row is still there.
   */
  static void afterDelete(Route route, Key record, Marks marks, Instant now) {
    Lane rows = route.lane(route.mapping().columnSide());
    if (route.mapping().root().selection().softDelete() == null) {
      identities(rows).forget(record);
    } else if (identities(rows).aliasOf(record).isPresent()) {
      marks.add(rows.id(), new Marks.Mark(record, now, Debt.UNKNOWN, Debt.UNKNOWN));
    }
  }

  /**
   * The old row is gone, and a new document has its id. That document is read again, because it may
   * name a key for its own row.
   */
  static void afterReplacement(Route route, Key record, Marks marks, Instant now) {
    if (route.wired().identities().aliasOf(record).isPresent()) {
      afterDelete(route, record, marks, now);
      marks.add(route.lane(route.mapping().columnSide().other()).id(), new Marks.Mark(record, now));
    }
  }

  /** Ends the alias of a row that could have been flagged, once the row is gone for good. */
  static void releaseIfPurged(Lane lane, Read read) {
    if (holdsKeys(lane)
        && !read.found().content().exists()
        && !read.found().departed()
        && read.mark().explainsLoss()
        && (read.entry().isSpent()
            || !lane.route().mapping().root().selection().equals(Selection.ALL))) {
      identities(lane).forget(read.mark().key());
    }
  }

  /**
   * Ends the alias if that is due, and returns the marks of the old record, whose row is now gone,
   * and of the new record. Both must be read before any document is: the old document still holds
   * the key, and would claim it again while the ledger knows no other owner.
   *
   * @return nothing if the alias stays, as it also does if the new row's id column names the same
   *     document
   */
  static List<Marks.Mark> releaseIfDue(Lane lane, Read read) {
    Marks.Mark mark = read.mark();
    Sighting sighting = EditDating.sighting(lane, read, false);
    if (!isDue(lane, read, new KeyReuse(lane.route().mapping(), read.entry(), sighting))) {
      return List.of();
    }
    Key row = identities(lane).aliasOf(mark.key()).orElseThrow();
    identities(lane).forget(mark.key());
    Key successor = Stores.at(lane.store(), () -> lane.endpoint().recordKeys(List.of(row))).get(0);
    if (successor.equals(mark.key())) {
      return List.of();
    }
    Instant deletedAt = Collections.max(List.of(mark.deletedAt(), Debt.UNKNOWN));
    return List.of(
        new Marks.Mark(
            mark.key(),
            mark.since(),
            deletedAt.equals(Debt.UNKNOWN) ? mark.editedAt() : deletedAt,
            deletedAt),
        new Marks.Mark(successor, mark.since(), mark.editedAt(), Marks.NOT_DELETED));
  }

  private static boolean holdsKeys(Lane lane) {
    return lane.side() == lane.route().mapping().columnSide();
  }

  private static Identities identities(Lane lane) {
    return lane.route().wired().identities();
  }
}
