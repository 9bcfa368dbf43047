package io.twinbase.spi;

import io.twinbase.core.value.Value;
import java.util.List;

/**
 * A store that has no tables of its own, and can propose table definitions for the configuration
 * from a sample of its data.
 */
public interface SchemaInferringStore {
  /** Looks at a sample, and changes nothing. */
  Findings explore();

  /**
   * A proposed configuration.
   *
   * @param keys the settings to write beside the store's URL
   * @param tables the tables that the store has with those settings
   * @param notes what the user should check
   */
  record Findings(Value.Struct keys, List<String> tables, List<String> notes) {}
}
