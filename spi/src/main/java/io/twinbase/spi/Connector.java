package io.twinbase.spi;

import io.twinbase.core.Problem;
import java.util.List;

/** Opens one kind of store. Found with {@link java.util.ServiceLoader}. */
public interface Connector {
  /** Returns the URL schemes that this connector handles, without {@code jdbc:}. */
  List<String> schemes();

  /**
   * Returns the configuration keys that this connector reads from {@link
   * io.twinbase.core.StoreOptions#details}.
   */
  default List<String> keys() {
    return List.of();
  }

  /**
   * Connects to a store without changing anything in it.
   *
   * @throws Problem if the URL is wrong or the store cannot be reached
   */
  Store open(StoreSettings settings);
}
