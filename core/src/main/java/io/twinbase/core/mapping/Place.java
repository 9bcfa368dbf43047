package io.twinbase.core.mapping;

/** A table or collection in a named store. */
public record Place(String store, String dataset) {
  @Override
  public String toString() {
    return store + "." + dataset;
  }
}
