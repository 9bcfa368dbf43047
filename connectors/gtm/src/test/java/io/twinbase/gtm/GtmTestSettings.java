package io.twinbase.gtm;

import io.twinbase.config.Config;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Builds a store's settings from YAML. */
final class GtmTestSettings {
  private GtmTestSettings() {}

  static StoreSettings of(Path folder, String url, String writer, String keys) {
    try {
      Path file =
          Files.writeString(
              folder.resolve("twinbase.yaml"),
              "name: w\n"
                  + "mappings: {m: {between: [bank.a, ods.a]}}\n"
                  + "stores:\n"
                  + "  ods: sqlite:ods.db\n"
                  + "  bank:\n"
                  + "    url: 'gtm:'\n"
                  + keys.indent(4));
      return new StoreSettings(
          "bank",
          StoreUrl.parse(url).orElseThrow(),
          folder,
          writer,
          Config.load(file).store("bank").options());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static GtmViewCatalog views(Path folder, String keys) {
    return GtmViewParser.parse(of(folder, "gtm:", "w", keys).options().details());
  }
}
