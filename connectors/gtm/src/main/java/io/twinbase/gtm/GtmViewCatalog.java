package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Describes a store's views as tables. A view whose nodes are descendants of another view's rows
 * gets a foreign key to that view.
 */
record GtmViewCatalog(List<GtmTableView> all, MumpsTextEncoding encoding) implements TableCatalog {
  static final GtmViewCatalog NONE = new GtmViewCatalog(List.of(), new MumpsTextEncoding(UTF_8));

  Optional<GtmTableView> find(String name) {
    return all.stream().filter(view -> view.name().equals(name)).findFirst();
  }

  GtmTableView get(String name) {
    return find(name).orElseThrow();
  }

  @Override
  public List<String> names() {
    return all.stream().map(GtmTableView::name).sorted().toList();
  }

  @Override
  public Optional<Table> describe(String table) {
    return find(table)
        .map(
            view ->
                new Table(
                    view.name(),
                    view.columns().stream().map(GtmViewColumn::described).toList(),
                    view.keyNames(),
                    view.columns().stream()
                        .filter(GtmViewColumn::unique)
                        .map(column -> List.of(column.name()))
                        .toList(),
                    foreignKeys(view)));
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return all.stream()
        .flatMap(view -> foreignKeys(view).stream())
        .filter(key -> key.parent().equals(table))
        .toList();
  }

  List<ForeignKey> foreignKeys(GtmTableView view) {
    Stream<ForeignKey> toParent =
        all.stream()
            .filter(
                other ->
                    other.root().depth() < view.root().depth() && other.root().covers(view.root()))
            .max(Comparator.comparing(other -> other.root().depth()))
            .stream()
            .map(
                parent ->
                    foreignKey(view, view.keyNames().subList(0, parent.keyNames().size()), parent));
    Stream<ForeignKey> declared =
        view.columns().stream()
            .flatMap(
                column ->
                    Stream.ofNullable(column.references())
                        .map(parent -> foreignKey(view, List.of(column.name()), get(parent))));
    return Stream.concat(toParent, declared).distinct().toList();
  }

  private static ForeignKey foreignKey(
      GtmTableView view, List<String> columns, GtmTableView parent) {
    return new ForeignKey(
        view.name(),
        columns,
        parent.name(),
        parent.keyNames(),
        ForeignKey.Action.REFUSE,
        ForeignKey.Action.REFUSE);
  }
}
