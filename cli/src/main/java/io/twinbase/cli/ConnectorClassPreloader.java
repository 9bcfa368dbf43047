package io.twinbase.cli;

import java.io.File;
import java.io.IOException;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/**
 * Loads the classes of the usual connectors and their drivers. The JVM's class archive holds only
 * the classes that one run has loaded, and the demo that makes the archive connects to no server.
 */
final class ConnectorClassPreloader {
  private static final Pattern JARS =
      Pattern.compile(
          "(twinbase-(jdbc|postgres|mysql|mongodb)|postgresql|mariadb|mysql-binlog|mongodb-driver|bson)\\b.*\\.jar");
  private static final String CLASS_FILE = ".class";

  private ConnectorClassPreloader() {}

  static void loadAll() throws IOException {
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (JARS.matcher(new File(entry).getName()).matches()) {
        try (JarFile jar = new JarFile(entry)) {
          jar.stream()
              .map(JarEntry::getName)
              .filter(name -> name.endsWith(CLASS_FILE))
              .forEach(ConnectorClassPreloader::load);
        }
      }
    }
  }

  private static void load(String file) {
    String name = file.substring(0, file.length() - CLASS_FILE.length()).replace('/', '.');
    try {
      Class.forName(name, /* initialize= */ false, ClassLoader.getSystemClassLoader());
    } catch (ClassNotFoundException | LinkageError optional) {
      // A driver has classes for optional libraries that Twinbase does not ship.
    }
  }
}
