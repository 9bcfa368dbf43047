package io.twinbase.spi;

import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Loads optional modules that have large libraries, each from its own folder under {@code lib}.
 * They are kept off the class path, where every service lookup would open their jars, and where
 * their service providers would replace the JVM's. Without the launcher, they are looked up on the
 * class path after all.
 */
public final class ExtensionLoader {
  private static final Map<Path, ClassLoader> LOADERS = new ConcurrentHashMap<>();

  private ExtensionLoader() {}

  private static Optional<Path> folder(String name) {
    return Optional.ofNullable(System.getProperty("twinbase.lib"))
        .map(lib -> Path.of(lib, name))
        .filter(Files::isDirectory);
  }

  public static List<String> namesIn(String name) {
    return folder(name).map(folder -> folder.toFile().list()).map(List::of).orElse(List.of());
  }

  /** Returns the jars in one folder. An empty name gives the jars on the launcher's class path. */
  public static List<Path> jarsIn(String name) {
    return folder(name).stream()
        .flatMap(
            folder ->
                namesIn(name).stream()
                    .filter(file -> file.endsWith(".jar"))
                    .sorted()
                    .map(folder::resolve))
        .toList();
  }

  /** The providers on the class path, and in one folder. */
  public static <T> ServiceLoader<T> load(String name, Class<T> service) {
    return folder(name)
        .map(
            folder ->
                ServiceLoader.load(
                    service,
                    LOADERS.computeIfAbsent(
                        folder,
                        unused ->
                            new URLClassLoader(
                                jarsIn(name).stream()
                                    .map(ExtensionLoader::urlOf)
                                    .toArray(URL[]::new),
                                ExtensionLoader.class.getClassLoader()))))
        .orElseGet(() -> ServiceLoader.load(service));
  }

  private static URL urlOf(Path jar) {
    try {
      return jar.toUri().toURL();
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
