package io.twinbase.spi;

import io.twinbase.core.schema.KeyCounter;
import io.twinbase.core.schema.Table;
import java.util.Optional;

/** A SQL store whose counters of keys can have a step or a limit. */
public interface KeyCounterSource {
  /** The counter of a table whose key is one generated integer; empty if it cannot be told. */
  Optional<KeyCounter> counterOf(Table table);
}
