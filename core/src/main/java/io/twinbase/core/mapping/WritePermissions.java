package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;

/** Decides which edits may be written to a mapping's tables. */
public record WritePermissions(Mapping mapping) {
  /** Whether one difference between two contents may be written. */
  public boolean allow(FieldPath field, RecordContent from, RecordContent to) {
    TableNode node = mapping.node(field.row());
    if (field.isExistence()) {
      return to.has(field.row())
          ? node.allows(RowOperation.INSERT)
          : allowDeleting(field.row(), from);
    } else if (mapping.ordered(field).isPresent()) {
      return true;
    }
    // A flattened row that is all NULL may not have been inserted yet.
    if (node.isFlat() && node.allows(RowOperation.INSERT) && isBlank(from.subtree(field.row()))) {
      return true;
    }
    return node.allows(RowOperation.UPDATE)
        && mapping.binding(field).orElseThrow().role() != ColumnBinding.Role.INSERT_ONLY;
  }

  private boolean allowDeleting(RowPath row, RecordContent from) {
    TableNode node = mapping.node(row);
    if (node.isFlat() && isBlank(from.subtree(row))) {
      return true;
    }
    return node.allows(RowOperation.DELETE)
        && (node.selection().softDelete() != null
            || node.embeds().stream()
                .filter(TableNode::isOwned)
                .flatMap(embed -> from.children(row, embed.name()).stream())
                .allMatch(child -> allowDeleting(child, from)));
  }

  /** Whether all of the given rows are derived, or are flattened rows that hold only NULLs. */
  public boolean isBlank(RecordContent rows) {
    return rows.rows().entrySet().stream()
        .allMatch(
            row -> {
              TableNode node = mapping.node(row.getKey());
              return node.derived()
                  || (node.isFlat()
                      && node.fields().stream()
                          .allMatch(
                              binding ->
                                  binding.derived() || row.getValue().get(binding.name()) == NULL));
            });
  }
}
