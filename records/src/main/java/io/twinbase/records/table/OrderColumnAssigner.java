package io.twinbase.records.table;

import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Assigns the values of an order column that put an embed's rows in the order of their elements. It
 * renumbers only the rows that must move.
 */
final class OrderColumnAssigner {
  private final Map<RowPath, Value> positions = new LinkedHashMap<>();
  private long last;

  /** The list {@code others} has the rows that a filter hides, whose positions are occupied too. */
  OrderColumnAssigner(
      TableNode embed,
      RowPath parent,
      StoredRecordRows stored,
      List<RowPath> wanted,
      List<Row> others) {
    EmbedLayout.Order order = embed.form().order();
    if (order == null || !order.numbered()) {
      return;
    }
    Function<RowPath, LongStream> held =
        path ->
            stored.rows().row(path).get(order.column().name()) instanceof Value.Int place
                ? LongStream.of(place.value())
                : LongStream.empty();
    List<RowPath> present = stored.children(parent, embed);
    last =
        Stream.concat(
                stored.rows().children(parent, embed.name()).stream().map(stored.rows()::row),
                others.stream())
            .mapToLong(
                row ->
                    row.get(order.column().name()) instanceof Value.Int place ? place.value() : 0)
            .max()
            .orElse(0);
    List<RowPath> staying = present.stream().filter(new HashSet<>(wanted)::contains).toList();
    boolean appends =
        wanted.subList(0, staying.size()).equals(staying)
            && (staying.size() == wanted.size()
                || staying.stream().allMatch(path -> held.apply(path).count() > 0));
    if (appends || !order.writable()) {
      wanted.stream()
          .filter(path -> !stored.shows(path))
          .forEach(path -> positions.put(path, new Value.Int(++last)));
    } else {
      Iterator<Long> slots = present.stream().flatMapToLong(held).distinct().iterator();
      for (RowPath path : wanted) {
        long place = slots.hasNext() ? slots.next() : ++last;
        if (held.apply(path).noneMatch(old -> old == place)) {
          positions.put(path, new Value.Int(place));
        }
      }
    }
  }

  Optional<Value> positionOf(RowPath row) {
    return Optional.ofNullable(positions.get(row));
  }

  /**
   * Returns a position that no row has or will have, for a row to hold while a unique position is
   * freed.
   */
  Value temporaryPosition() {
    return new Value.Int(++last);
  }
}
