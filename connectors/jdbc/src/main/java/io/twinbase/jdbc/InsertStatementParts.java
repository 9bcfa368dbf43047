package io.twinbase.jdbc;

import java.util.List;

/**
 * An {@code INSERT} statement in two parts, so that a dialect can put its own clause between them.
 */
public record InsertStatementParts(String into, String values, List<Object> parameters) {
  public String text() {
    return into + values;
  }
}
