package io.twinbase.core.mapping;

/** What can be done to a row. */
public enum RowOperation {
  INSERT,
  UPDATE,
  DELETE,
  /** For a link: inserting the row that it is to point at. This is never allowed by default. */
  CREATE
}
