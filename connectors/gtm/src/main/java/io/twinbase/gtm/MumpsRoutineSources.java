package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Loads Twinbase's M routines, which are resources in this package. */
final class MumpsRoutineSources {
  static final String BOOT = read("boot.m");
  static final String AGENT = read("agent.m") + read("rows.m");

  /**
   * The code that each trigger contains. Comments are stripped, because every trigger stores its
   * own copy.
   */
  static final String TRIGGER =
      (read("trigger.m") + read("rows.m"))
          .replaceAll("(?m)^[ .]*;.*\n", "")
          .replaceAll("(?m)^(\\S+) ;.*", "$1 ;");

  private MumpsRoutineSources() {}

  private static String read(String name) {
    try (InputStream in = requireNonNull(MumpsRoutineSources.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
