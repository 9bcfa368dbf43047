package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Keeps what an object mapper strips from elements. When an application assigns a whole array,
 * Mongoose writes only the fields of its schema. The elements then lack their rows' keys, and every
 * other field that the application has never heard of.
 *
 * <p>The lost key shows that this has happened. A field that all such elements of an array lack is
 * then no edit, and is written back with the keys. A field that one of them still has is in the
 * application's schema, so its absence from another is an edit. This step runs before {@link
 * Absorption}, and takes the stripped fields out of the document's last-read version.
 *
 * <p>A whole document that is replaced loses its row's key in the same way. There a missing field
 * is also how some mappers save a null, so only the columns that cannot be NULL are kept. The
 * others are cleared, and their values go to the conflict log.
 */
public final class StrippedFields {
  private final Mapping mapping;
  private final Entry entry;
  private final Side documents;
  private final Content now;
  private final Set<RowPath> rows = new TreeSet<>();

  /**
   * @param keyless the known rows whose elements do not show their keys in {@code now}
   */
  public StrippedFields(Mapping mapping, Entry entry, Content now, Set<RowPath> keyless) {
    this.mapping = mapping;
    this.entry = entry;
    this.now = now;
    documents = mapping.columnSide().other();
    if (!mapping.oneWay()) {
      keyless.stream().filter(entry.seen(documents)::has).forEach(rows::add);
      // These elements have yet to be given their keys, so they cannot have lost them.
      entry.unkeyed().forEach((path, key) -> rows.remove(path.withKey(key)));
      if (hasLostRowKey()) {
        rows.add(RowPath.ROOT);
      }
    }
  }

  private boolean hasLostRowKey() {
    for (Binding binding : mapping.root().fields()) {
      if (binding.role() == Binding.Role.ROW_KEY) {
        return now.exists()
            && entry.seen(documents).row(RowPath.ROOT).has(binding.name())
            && !now.row(RowPath.ROOT).has(binding.name());
      }
    }
    return false;
  }

  /** The fields that were stripped since the last read, and that keep their values. */
  public List<Field> kept() {
    return missingFields().stream().filter(field -> !isCleared(field)).toList();
  }

  private boolean isCleared(Field field) {
    return elementOf(field).isRoot()
        && !mapping.derives(field)
        && (!field.row().isRoot() || mapping.binding(field).orElseThrow().column().nullable());
  }

  private List<Field> missingFields() {
    Set<Field> inSchema = new HashSet<>();
    for (RowPath row : rows) {
      now.row(row).header().names().forEach(name -> inSchema.add(nameInArray(row, name)));
    }
    Content before = entry.seen(documents);
    List<Field> stripped = new ArrayList<>();
    for (Field field : rows.isEmpty() ? List.<Field>of() : before.differences(now)) {
      RowPath element = elementOf(field);
      if (rows.contains(element)
          && !now.holds(field)
          && (mapping.derives(field) || isAbsentColumn(field))
          && !(field.row().equals(element)
              && inSchema.contains(nameInArray(element, field.column())))
          && !entry.isClashing(mapping, field)) {
        stripped.add(field);
      }
    }
    return stripped;
  }

  private static Field nameInArray(RowPath row, String name) {
    return new Field(row.isRoot() ? row : row.withKey(Key.NONE), name);
  }

  /** The row whose object has a field. A flattened row's fields lie in its parent's object. */
  private RowPath elementOf(Field field) {
    RowPath row = field.isExistence() && !field.row().isRoot() ? field.row().parent() : field.row();
    while (mapping.root().find(row).filter(node -> node.isFlat()).isPresent()) {
      row = row.parent();
    }
    return row;
  }

  /** An explicit null is an edit. */
  private boolean isAbsentColumn(Field field) {
    return mapping.binding(field).isPresent() && !now.row(field.row()).has(field.column());
  }

  /** Owes the document its keys and stripped fields, and logs each field once for each array. */
  public Outcome retain(Instant editedAt) {
    if (rows.isEmpty()) {
      return new Outcome(entry, List.of());
    }
    Draft draft = new Draft(mapping, entry);
    Draft.SideDraft document = draft.of(documents);
    Content.Editor seen = document.seen.edit();
    Set<Field> logged = new HashSet<>();
    for (Field field : missingFields()) {
      if (isCleared(field)) {
        log(draft, Conflict.Kind.EDIT, field, documents, editedAt);
        continue;
      }
      seen.take(field, now);
      if (!mapping.derives(field)
          && entry.merged().has(field.row())
          && !document.isOwedWhole(field.row())) {
        document.owed.putIfAbsent(field, Debt.ANSWER);
        if (logged.add(nameInArray(elementOf(field), field.column()))) {
          log(draft, Conflict.Kind.MISSING, field, documents.other(), editedAt);
        }
      }
    }
    document.seen = seen.done();
    document.derivedOwed = true;
    return draft.finish();
  }

  private void log(Draft draft, Conflict.Kind kind, Field field, Side winner, Instant editedAt) {
    Side tables = documents.other();
    draft.log(
        kind,
        field,
        winner,
        Sides.of(
            tables,
            Conflict.Version.of(field, entry.merged(), Debt.UNKNOWN),
            Conflict.Version.of(field, now, editedAt)));
  }
}
