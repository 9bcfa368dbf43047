package io.twinbase.config;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Sides;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** Writes a first {@code twinbase.yaml}. */
public final class Starter {
  private static final DumpSettings ONE_LINE =
      DumpSettings.builder()
          .setDefaultFlowStyle(FlowStyle.FLOW)
          .setSplitLines(false)
          .setWidth(Integer.MAX_VALUE)
          .build();

  private Starter() {}

  /** A store, with the path of the file that holds its password if it has one. */
  public record StoreLine(String name, String url, @Nullable String passwordFile) {}

  /** {@code notes} become comments at the end. */
  public static String write(
      String name, List<StoreLine> stores, Map<String, Sides<Place>> mappings, List<String> notes) {
    List<String> lines = new ArrayList<>(List.of("name: " + scalar(name), "stores:"));
    for (StoreLine store : stores) {
      if (store.passwordFile() == null) {
        lines.add("  " + scalar(store.name()) + ": " + scalar(store.url()));
      } else {
        lines.addAll(
            List.of(
                "  " + scalar(store.name()) + ":",
                "    url: " + scalar(store.url()),
                "    password: " + scalar("${file:" + store.passwordFile() + "}")));
      }
    }
    lines.add("mappings:");
    mappings.forEach(
        (mapping, places) -> {
          lines.add("  " + scalar(mapping) + ":");
          lines.add(
              "    between: "
                  + new Dump(ONE_LINE)
                      .dumpToString(List.of(places.first().toString(), places.second().toString()))
                      .strip());
        });
    notes.forEach(note -> lines.add("# Left out: " + note.replaceAll("\\R", " ")));
    return String.join("\n", lines) + "\n";
  }

  private static String scalar(String text) {
    return new Dump(ONE_LINE).dumpToString(text).strip();
  }
}
