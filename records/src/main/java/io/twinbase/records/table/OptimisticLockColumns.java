package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.VersionField;
import io.twinbase.core.reconcile.DocumentVersionIncrementer;
import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.Optional;

/**
 * Maintains the columns that applications use for optimistic locking, such as Rails' {@code
 * lock_version}. An application that loaded a row before Twinbase updated it then fails to save it.
 */
record OptimisticLockColumns(TableRecordMapper mapper) {
  /** A new row with its counter at zero, unless it has a counter or the column has a default. */
  Row withInitialVersion(TableNode node, Row row) {
    return counter(node)
        .filter(column -> !row.has(column.name()) && !column.automatic())
        .map(column -> row.with(column.name(), new Value.Int(0)))
        .orElse(row);
  }

  /** The changes to a row, which is locked and holds {@code held}, with the next version. */
  Row withNextVersion(TableNode node, Row held, Row changes) {
    return counter(node)
        .map(
            column ->
                changes.with(
                    column.name(),
                    column.fit(DocumentVersionIncrementer.next(held.get(column.name())))))
        .orElse(changes);
  }

  boolean isCounted(TableNode node) {
    return counter(node).isPresent();
  }

  private Optional<Column> counter(TableNode node) {
    Optional<String> name =
        mapper.mirror() == null
            ? Optional.ofNullable(node.policy().version())
            : Optional.ofNullable(mapper.mapping().version()).map(VersionField::name);
    return name.flatMap(mapper.table(node)::find);
  }
}
