package io.twinbase.core.mapping;

/** The two stores of a mapping, in the order of the configuration. The first wins ties. */
public enum Side {
  FIRST,
  SECOND;

  public Side other() {
    return this == FIRST ? SECOND : FIRST;
  }
}
