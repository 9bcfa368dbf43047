package io.twinbase.core.mapping;

/** What can be done to a row. */
public enum RowOperation {
  INSERT,
  UPDATE,
  DELETE,
  /** Inserts the row that a new link is to point at. This is never allowed by default. */
  CREATE
}
