package io.twinbase.folder;

import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/**
 * Opens stores whose URL is {@code folder:DIR}. Each document is a file {@code
 * DIR/COLLECTION/KEY.json}.
 */
public final class FolderConnector implements Connector {
  /** For {@link java.util.ServiceLoader}. */
  public FolderConnector() {}

  @Override
  public List<String> schemes() {
    return List.of("folder");
  }

  @Override
  public Store open(StoreSettings settings) {
    return new FolderStore(settings);
  }
}
