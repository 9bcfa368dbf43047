package io.twinbase.spi;

import io.twinbase.core.Problem;
import java.util.List;

/** Opens one kind of store. Found with {@link java.util.ServiceLoader}. */
public interface Connector {
  /** The URL schemes that it answers to, without {@code jdbc:}. */
  List<String> schemes();

  /** The keys that it reads from {@link io.twinbase.core.StoreOptions#details}. */
  default List<String> keys() {
    return List.of();
  }

  /**
   * Connects, and changes nothing.
   *
   * @throws Problem if the URL is wrong or the store cannot be reached
   */
  Store open(StoreSettings settings);
}
