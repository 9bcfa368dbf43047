package io.twinbase.core.mapping;

import io.twinbase.core.schema.Column;
import java.util.List;

/**
 * A column and the field that holds it on the other side.
 *
 * @param path the field's name, in parts where it lies in nested objects
 */
public record Binding(Column column, List<String> path, Role role) {
  /** How edits to the field are merged. */
  public enum Role {
    /** The later edit wins. */
    LATEST,
    /** Changes add up. */
    SUM,
    /** Only the table decides it; the document shows a copy. */
    DERIVED
  }

  public String name() {
    return column.name();
  }

  public String field() {
    return String.join(".", path);
  }
}
