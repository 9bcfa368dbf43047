package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Outbox;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;

/**
 * Finds the records that are about to claim rows which a batch removes. A claimant that also
 * removes something is waiting out its own grace, and must come along, or the row would be deleted
 * and made anew without its unmapped columns.
 */
final class Claimants {
  private final Books books;
  private final Lane lane;

  Claimants(Books books, Lane lane) {
    this.books = books;
    this.lane = lane;
  }

  /** The batch, with its claimants among the waiting records, and theirs in turn. */
  Set<Outbox.Item> join(List<Outbox.Item> batch, List<Outbox.Item> waiting) {
    Set<Outbox.Item> joined = new LinkedHashSet<>(batch);
    Map<Links.Link, Outbox.Item> claims = new HashMap<>();
    for (Outbox.Item item : waiting) {
      if (!joined.contains(item)) {
        Entry entry = books.entry(lane.route(), item.key());
        onlyIn(item.key(), entry.merged(), entry.seen(lane.side()))
            .forEach(row -> claims.put(row, item));
      }
    }
    Queue<Outbox.Item> unchecked = new ArrayDeque<>(batch);
    while (!claims.isEmpty() && !unchecked.isEmpty()) {
      Key key = unchecked.remove().key();
      Entry entry = books.entry(lane.route(), key);
      for (Links.Link row : onlyIn(key, entry.seen(lane.side()), entry.merged())) {
        Optional.ofNullable(claims.remove(row)).filter(joined::add).ifPresent(unchecked::add);
      }
    }
    return joined;
  }

  private Set<Links.Link> onlyIn(Key record, Content content, Content other) {
    Set<Links.Link> rows =
        new LinkedHashSet<>(lane.endpoint().movableRows(record, content).keySet());
    rows.removeAll(lane.endpoint().movableRows(record, other).keySet());
    return rows;
  }
}
