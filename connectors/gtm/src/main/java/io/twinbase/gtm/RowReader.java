package io.twinbase.gtm;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Scale;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of views. Each row is read in a transaction of its own, with what is computed of
 * it.
 */
class RowReader implements TableStore.Snapshot {
  final Views views;
  private final Function<Words, List<String>> agent;

  /** A row, with what it was made from. */
  record Found(Row row, List<String> subscripts, List<String> values) {}

  RowReader(Views views, Function<Words, List<String>> agent) {
    this.views = views;
    this.agent = agent;
  }

  /** What the agent's label {@code view} reads. */
  private static Words described(String request, View view, List<ViewColumn> columns) {
    List<Reference> levels = view.levels();
    return Words.of(request)
        .list(levels.stream().map(Reference::code).toList())
        .list(view.nodes().stream().map(Reference::code).toList())
        .list(
            columns.stream()
                .flatMap(column -> column.computed().stream())
                .map(ViewColumn.Computed::code)
                .toList())
        .list(levels.stream().map(level -> level.upTo(level.depth() - 1).code()).toList())
        .list(levels.stream().map(level -> Integer.toString(level.depth())).toList());
  }

  /** In M's own order: numbers, and then strings by their bytes. */
  final List<Key> keysAfter(View view, @Nullable Key after, int limit) {
    List<String> last = after == null ? List.of() : view.subscriptsOf(after).orElse(List.of());
    List<Key> keys = new ArrayList<>();
    int width = view.keyNames().size();
    while (keys.isEmpty()) {
      List<String> reply = agent.apply(described("scan", view, List.of()).list(last).add(limit));
      if (reply.isEmpty()) {
        break;
      }
      for (int start = 0; start < reply.size(); start += width) {
        last = reply.subList(start, start + width);
        if (view.takes(last)) {
          keys.add(view.keyOf(last));
        }
      }
    }
    return keys;
  }

  @Override
  public final List<Row> select(Table table, List<String> by, Collection<Key> values) {
    return find(table, by, values).stream().map(Found::row).toList();
  }

  /** Unless {@code by} has the first column of the key, this walks the whole view. */
  final List<Found> find(Table table, List<String> by, Collection<Key> values) {
    if (values.isEmpty()) {
      return List.of();
    }
    View view = views.get(table.name());
    List<ViewColumn> columns =
        Stream.of(table.columnNames(), by, view.keyNames())
            .flatMap(List::stream)
            .distinct()
            .map(view::column)
            .toList();
    List<String> leading = view.keyNames().stream().takeWhile(by::contains).toList();
    Words request =
        described("select", view, columns)
            .add(values.size() == 1 ? Scale.RECORD_BYTES : Scale.BATCH_BYTES);
    request.add(
        leading.isEmpty()
            ? filter(view, view.column(by.get(0)), values)
            : Words.of("").list(List.of()));
    request.each(
        values.stream()
            .map(value -> Row.of(by, value).key(leading))
            .distinct()
            .flatMap(start -> view.subscriptsOf(start).stream())
            .map(start -> new Words().list(start))
            .toList());
    Set<Key> wanted = new HashSet<>(values);
    List<Found> found = new ArrayList<>();
    for (Iterator<String> reply = weighed(request).iterator(); reply.hasNext(); ) {
      List<String> subscripts = take(reply, view.keyNames().size());
      List<String> nodes = take(reply, view.nodes().size());
      Row row = view.rowOf(columns, subscripts, nodes, reply);
      if (view.takes(subscripts)
          && wanted.contains(row.with(Row.of(view.keyNames(), view.keyOf(subscripts))).key(by))) {
        requireKey(view, row);
        found.add(new Found(row.only(table.columnNames()::contains), subscripts, nodes));
      }
    }
    return found;
  }

  private List<String> weighed(Words request) {
    try {
      return agent.apply(request);
    } catch (Agent.Declined tooLarge) {
      throw new Refusal(
          Refusal.Kind.MISFIT,
          "it has more than "
              + tooLarge.detail
              + " bytes; give its largest view a mapping of its own");
    }
  }

  static List<String> take(Iterator<String> words, int count) {
    return Stream.generate(words::next).limit(count).toList();
  }

  /** Code for a column's value, and the values that are wanted. A number has many spellings. */
  private static Words filter(View view, ViewColumn column, Collection<Key> values) {
    ColumnType type = column.notation().type();
    String sign = type instanceof ColumnType.Whole || type instanceof ColumnType.Exact ? "+" : "";
    String code =
        column.source() instanceof ViewColumn.Piece piece
            ? sign + piece.code("$get(" + view.nodes().get(piece.node()).code() + ")")
            : column.source() instanceof ViewColumn.Subscript subscript
                ? "k(" + (subscript.index() + 1) + ")"
                : "";
    List<String> wanted = new ArrayList<>();
    for (Key value : values) {
      try {
        wanted.add(column.notation().write(value.parts().get(0)));
      } catch (Misfit noRowHasIt) {
        // It matches none.
      }
    }
    return Words.of(code).list(wanted);
  }

  private static void requireKey(View view, Row row) {
    for (String column : view.keyNames()) {
      if (row.get(column) instanceof Value.Invalid invalid) {
        throw new Refusal(
            Refusal.Kind.MISFIT,
            invalid.misfit().in(column).reason()
                + "; if that node is no row, list its subscript under the column's 'except'");
      }
    }
  }

  /** A mapping with a condition is refused. */
  @Override
  public final Set<Key> matching(Table table, Collection<Key> keys, String condition) {
    throw new IllegalStateException("GT.M has no conditions");
  }

  /** The agent weighs as it reads, and gives up before it has sent anything. */
  @Override
  public final void weigh(Table table, List<String> by, Collection<Key> values, Scale scale) {}

  @Override
  public final void close() {}
}
