package io.twinbase.engine.endpoint;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Node;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A collection's unique indexes, as if they were on the mapping's tables. */
final class UniqueFields {
  private final TableForm form;
  private final Map<Node, Table> tables = new HashMap<>();
  private final PassingValues passing = new PassingValues();

  UniqueFields(Identities identities, List<List<String>> indexes) {
    form = new TableForm(identities, null, true, ZeroDatePolicy.NONE, () -> false);
    collect(form.root(), "", indexes);
  }

  private void collect(Node node, String prefix, List<List<String>> indexes) {
    List<List<String>> unique =
        indexes.stream()
            .map(
                index ->
                    node.fields().stream()
                        .filter(
                            binding ->
                                index.contains(prefix + binding.field())
                                    && binding.isFirstOfColumn())
                        .map(binding -> binding.column().name())
                        .toList())
            .filter(columns -> !columns.isEmpty())
            .toList();
    Table table = node.table();
    tables.put(
        node,
        new Table(
            form.mapping().name() + "/" + prefix, table.columns(), table.key(), unique, List.of()));
    node.embeds()
        .forEach(
            embed ->
                collect(embed, embed.isFlat() ? prefix : prefix + embed.name() + ".", indexes));
  }

  boolean isEmpty() {
    return tables.values().stream().allMatch(table -> table.unique().isEmpty());
  }

  List<RowChange> changes(Key record, Content from, Content to) {
    return RowChange.between(form, node -> requireNonNull(tables.get(node)), record, from, to);
  }

  /** The present content, with a passing value wherever a unique one is given up. */
  Content vacate(Key record, Content from, Content to) {
    Content.Editor vacated = from.edit();
    for (RowChange change : changes(record, from, to)) {
      change.unique().stream()
          .flatMap(List::stream)
          .filter(column -> change.left(List.of(column)).isPresent())
          .forEach(
              column ->
                  passing
                      .next(change.table().column(column).type())
                      .ifPresent(
                          value ->
                              vacated.set(
                                  new Field(
                                      change.path(), change.table().column(column).recordName()),
                                  value)));
    }
    return vacated.done();
  }
}
