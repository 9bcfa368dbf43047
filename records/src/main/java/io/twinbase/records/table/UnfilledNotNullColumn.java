package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.VersionField;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A column that is NOT NULL and has no default, and that neither Twinbase nor {@code on_insert}
 * fills in a new row.
 *
 * @param fields the fields that can fill the column; none if it is excluded, unmapped or read-only
 */
public record UnfilledNotNullColumn(
    TableNode node, String table, String name, List<ColumnBinding> fields) {
  static List<UnfilledNotNullColumn> of(TableRecordMapper mapper, TableCatalog catalog) {
    boolean mirror = mapper.mirror() != null;
    List<UnfilledNotNullColumn> required = new ArrayList<>();
    for (TableNode node :
        mapper.root().all().filter(each -> mirror || each.allows(RowOperation.INSERT)).toList()) {
      String table = mapper.table(node).name();
      Set<String> filled = filledByTwinbase(mapper, node);
      for (String name : catalog.requiredColumns(table)) {
        if (!filled.contains(name) && !node.policy().onInsert().of(mirror).has(name)) {
          List<ColumnBinding> fields =
              node.fields().stream()
                  .filter(
                      field ->
                          (mirror || !field.derived()) && mapper.column(field).name().equals(name))
                  .toList();
          required.add(new UnfilledNotNullColumn(node, table, name, fields));
        }
      }
    }
    return required;
  }

  private static Set<String> filledByTwinbase(TableRecordMapper mapper, TableNode node) {
    Set<String> filled = new HashSet<>(mapper.table(node).key());
    if (mapper.mirror() != null) {
      Optional.ofNullable(mapper.mapping().version())
          .map(VersionField::name)
          .ifPresent(filled::add);
      return filled;
    }
    filled.addAll(node.join().columns());
    filled.addAll(node.keyColumns());
    filled.addAll(node.selection().match().header().names());
    Optional.ofNullable(node.policy().version()).ifPresent(filled::add);
    Optional.ofNullable(node.selection().softDelete())
        .ifPresent(flag -> filled.add(flag.column().name()));
    Optional.ofNullable(node.form().order())
        .filter(EmbedLayout.Order::numbered)
        .ifPresent(order -> filled.add(order.column().name()));
    if (node.kind() == TableNode.Kind.ROOT) {
      Optional.ofNullable(mapper.mapping().ids().column()).map(Column::name).ifPresent(filled::add);
    }
    node.embeds().stream()
        .filter(embed -> embed.kind() == TableNode.Kind.POINTED_AT)
        .filter(embed -> !embed.derived() || node.form().link() != EmbedLayout.Link.NONE)
        .forEach(embed -> filled.addAll(embed.join().parentColumns()));
    return filled;
  }

  /** Whether a record has a row of this column's node without a value for it. */
  public boolean isLackingIn(TableNode root, RecordContent record) {
    return record.rows().entrySet().stream()
        .filter(row -> root.find(row.getKey()).filter(node::equals).isPresent())
        // A flattened row without any value is not inserted.
        .filter(row -> !node.isFlat() || row.getValue().holdsAny(value -> value != NULL))
        .anyMatch(
            row -> fields.stream().allMatch(field -> row.getValue().get(field.name()) == NULL));
  }

  /** Tells the user what to configure so that new rows get a value. */
  public String remedy() {
    return "add 'on_insert: {%s: VALUE}' to %s, or give the column a default"
        .formatted(name, place());
  }

  private String place() {
    if (node.kind() == TableNode.Kind.ROOT) {
      return "the mapping";
    }
    return (node.form().link() == EmbedLayout.Link.NONE ? "" : "the 'through' of ")
        + "embed "
        + node.name();
  }

  /**
   * Adds the remedy to a store's refusal of a row that lacked one of these columns. The store has
   * the last word, because a trigger may fill such a column. If its message is withheld, any column
   * that an insert lacks is named.
   */
  static StoreRefusedException explain(
      StoreRefusedException refusal,
      List<UnfilledNotNullColumn> required,
      Stream<RowEdits.Edit> inserts) {
    List<UnfilledNotNullColumn> named =
        required.stream()
            .filter(column -> refusal.isWithheld() || column.isNamedIn(refusal.reason()))
            .toList();
    return inserts
        .flatMap(
            insert ->
                named.stream()
                    .filter(
                        column ->
                            column.node.equals(insert.node())
                                && insert.row().get(column.name) == NULL))
        .findFirst()
        .map(column -> column.withRemedy(refusal))
        .orElse(refusal);
  }

  private StoreRefusedException withRemedy(StoreRefusedException refusal) {
    String lack =
        refusal.isWithheld() ? "the new row has no value for column " + name + ", so " : "";
    return new StoreRefusedException(refusal.kind(), refusal.reason() + "; " + lack + remedy());
  }

  private boolean isNamedIn(String reason) {
    return Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(name) + "(?!\\w)").matcher(reason).find();
  }
}
