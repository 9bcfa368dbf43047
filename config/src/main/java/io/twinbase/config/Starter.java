package io.twinbase.config;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.List;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Present;
import org.snakeyaml.engine.v2.api.lowlevel.Serialize;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** Writes a first {@code twinbase.yaml}. */
public final class Starter {
  private static final DumpSettings UNBROKEN = DumpSettings.builder().setSplitLines(false).build();
  private static final int LONGEST_FLOW = 80;

  private Starter() {}

  /** {@code notes} become comments at the end. */
  public static String write(String name, Section stores, Section mappings, List<String> notes) {
    Node file =
        node(
            "",
            new Section()
                .with("name", name)
                .with("stores", stores)
                .with("mappings", mappings)
                .value(),
            0);
    return new Present(UNBROKEN).emitToString(new Serialize(UNBROKEN).serializeOne(file).iterator())
        + notes.stream()
            .map(note -> "# " + note.replaceAll("\\R|\\p{Cc}", " ") + "\n")
            .collect(joining());
  }

  private static Node node(String key, Value value, int depth) {
    if (value instanceof Value.Struct map) {
      boolean block =
          depth < 3
              || List.of("fields", "embed", "views", "columns").contains(key)
              || map.find("columns") != null
              || Values.text(value).length() > LONGEST_FLOW;
      return new MappingNode(
          Tag.MAP,
          map.fields().entrySet().stream()
              .map(
                  entry ->
                      new NodeTuple(
                          node("", new Value.Text(entry.getKey()), depth),
                          node(entry.getKey(), entry.getValue(), depth + 1)))
              .toList(),
          block ? FlowStyle.BLOCK : FlowStyle.FLOW);
    } else if (value instanceof Value.Array list) {
      return new SequenceNode(
          Tag.SEQ,
          list.elements().stream().map(element -> node("", element, depth + 1)).toList(),
          FlowStyle.FLOW);
    }
    String text = Values.text(value);
    return new ScalarNode(
        value instanceof Value.Text
            ? Tag.STR
            : UNBROKEN.getSchema().getScalarResolver().resolve(text, true),
        text,
        ScalarStyle.PLAIN);
  }
}
