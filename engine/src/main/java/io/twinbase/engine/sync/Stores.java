package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.schema.Catalog;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The open stores that a configuration's mappings use. */
public final class Stores implements AutoCloseable {
  private final Map<String, Store> open = new LinkedHashMap<>();

  /** Opens a store of the configuration. */
  public interface Opener {
    Store open(Config config, Config.StoreSpec spec);
  }

  /** Opens each store, handing its problem to {@code failed} if it cannot. */
  public Stores(Config config, Opener opener, Consumer<Problem> failed) {
    try {
      for (Config.StoreSpec spec : config.stores()) {
        if (config.mappings().stream()
            .anyMatch(mapping -> mapping.stores().contains(spec.name()))) {
          try {
            open.put(spec.name(), opener.open(config, spec));
          } catch (Problem problem) {
            failed.accept(problem);
          }
        }
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public Stores(Config config, Opener opener) {
    this(config, opener, Stores::fail);
  }

  /** The handler that stops at the first problem. */
  public static void fail(Problem problem) {
    throw problem;
  }

  public Map<String, Store> all() {
    return Collections.unmodifiableMap(open);
  }

  public Store get(String name) {
    return requireNonNull(open.get(name), name);
  }

  Map<String, Catalog> catalogs() {
    Map<String, Catalog> catalogs = new LinkedHashMap<>();
    open.forEach(
        (name, store) -> {
          if (store instanceof TableStore tables) {
            catalogs.put(name, tables);
          }
        });
    return catalogs;
  }

  @Override
  public void close() {
    open.values().forEach(Store::close);
  }
}
