package io.twinbase.spi;

import io.twinbase.core.value.Value;
import java.util.List;

/** A store that has no tables until the configuration says how to see them in what it holds. */
public interface SchemaDiscoverable {
  /** Looks at a sample, and changes nothing. */
  Findings explore();

  /**
   * A guess.
   *
   * @param keys what to write beside the store's URL
   * @param tables those that it then has
   * @param notes what a person should look into
   */
  record Findings(Value.Struct keys, List<String> tables, List<String> notes) {}
}
