package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.VersionField;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Increments a document's optimistic-lock counter when Twinbase writes an edit. An application that
 * loaded the document earlier then fails to save it, where it would have overwritten that edit or
 * addressed an element by a position that has shifted.
 *
 * <p>Keys, defaults and read-only copies that are written back do not count. They arrive within
 * milliseconds of the application's own save, and would make its next save fail every time.
 */
public record DocumentVersionIncrementer(Mapping mapping, RecordWritePlan write) {
  /**
   * Returns the patched document with its new counter value.
   *
   * @param old the document before the write; empty if there was none
   * @param current the content of {@code old}
   */
  public Value.Struct withNextVersion(
      Value.Struct old, Value.Struct patched, RecordContent current) {
    return withNextVersion(mapping, old, patched, current, counter -> counts(counter, current));
  }

  /**
   * Sets the counter for an application's edit that the gateway writes, in a record without embeds.
   */
  public static Value.Struct withNextVersionForEdit(
      Mapping mapping,
      Value.Struct old,
      Value.Struct patched,
      RecordContent current,
      RecordContent target) {
    return withNextVersion(
        mapping,
        old,
        patched,
        current,
        counter ->
            current.differences(target).stream()
                .anyMatch(
                    field ->
                        counter.declared()
                            || holdsArray(current.get(field))
                            || holdsArray(target.get(field))));
  }

  private static Value.Struct withNextVersion(
      Mapping mapping,
      Value.Struct old,
      Value.Struct patched,
      RecordContent current,
      Predicate<VersionField> counts) {
    VersionField counter = mapping.version();
    if (counter == null) {
      return patched;
    }
    Value held = current.exists() ? old.find(counter.name()) : patched.find(counter.name());
    // Mongoose does not check a counter that is missing, so its documents need one from the start.
    if (held == null && !counter.declared() && !mapping.ids().objectIds()) {
      return patched;
    }
    boolean raises = current.exists() && counts.test(counter);
    if (!raises && held != NULL && (held != null || current.exists())) {
      return patched;
    }
    Map<String, Value> fields = new LinkedHashMap<>(patched.fields());
    fields.put(counter.name(), raises ? next(held) : new Value.Int(0));
    return new Value.Struct(fields);
  }

  /**
   * Returns the counter's next value, in the counter's current type. A missing counter counts as
   * zero.
   */
  public static Value next(@Nullable Value counter) {
    if (counter instanceof Value.Int whole) {
      return new Value.Int(whole.value() + 1, whole.wide());
    } else if (counter instanceof Value.Real real) {
      return new Value.Real(real.value() + 1);
    }
    return counter == null || counter == NULL ? new Value.Int(1) : counter;
  }

  private boolean counts(VersionField counter, RecordContent current) {
    if (write.replaces() || !write.replacedElements().isEmpty()) {
      return true;
    }
    RecordContent target = write.applyTo(current);
    return current.differences(target).stream()
        .anyMatch(
            field ->
                isElement(field)
                    || (isEdit(field)
                        && (counter.declared() || isInArray(field, current, target))));
  }

  private boolean isElement(FieldPath field) {
    return field.isExistence() && isElement(field.row());
  }

  private boolean isElement(RowPath row) {
    return mapping.node(row).kind() == TableNode.Kind.CHILDREN;
  }

  private boolean isEdit(FieldPath field) {
    return !mapping.derives(field) && !write.isStoreGenerated(field);
  }

  private boolean isInArray(FieldPath field, RecordContent current, RecordContent target) {
    // An array's order is a field of its parent, and its value is an array too.
    return field.row().topmost(this::isElement).isPresent()
        || holdsArray(current.get(field))
        || holdsArray(target.get(field));
  }

  private static boolean holdsArray(Value value) {
    return value instanceof Value.Array
        || (value instanceof Value.Struct object
            && object.fields().values().stream().anyMatch(DocumentVersionIncrementer::holdsArray));
  }
}
