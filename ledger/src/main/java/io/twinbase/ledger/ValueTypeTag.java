package io.twinbase.ledger;

/**
 * The first byte of a stored value. The order is part of the ledger's format: add only at the end.
 */
enum ValueTypeTag {
  NOTHING,
  FALSE,
  TRUE,
  INT,
  WIDE_INT,
  DECIMAL,
  REAL,
  TEXT,
  BYTES,
  DAY,
  TIME,
  ARRAY,
  STRUCT,
  FOREIGN,
  /** Text with half of a surrogate pair, which UTF-8 cannot hold. */
  UTF16_TEXT,
  NON_FINITE,
  VERBATIM,
  PENDING,
  INVALID
}
