package io.twinbase.engine.report;

import java.util.List;

/**
 * One page of a list, with the list's total length. A page may be shorter than requested if its
 * items are large.
 */
public record Page<T>(List<T> items, long total) {
  /** The offset and the greatest length of a requested page. */
  public record Range(long offset, int limit) {
    public <T> List<T> of(List<T> all) {
      return all.stream().skip(offset).limit(limit).toList();
    }
  }
}
