package io.twinbase.jdbc;

import java.util.List;

/** An insert, in two parts between which a dialect may put words of its own. */
public record InsertStatementParts(String into, String values, List<Object> parameters) {
  public String text() {
    return into + values;
  }
}
