package io.twinbase.config;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.text.WordUtils;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Present;
import org.snakeyaml.engine.v2.api.lowlevel.Serialize;
import org.snakeyaml.engine.v2.comments.CommentLine;
import org.snakeyaml.engine.v2.comments.CommentType;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** Writes a first {@code twinbase.yaml}. */
public final class StarterConfigWriter {
  private static final DumpSettings UNBROKEN =
      DumpSettings.builder().setSplitLines(false).setDumpComments(true).build();
  private static final int LONGEST_FLOW = 80;
  private static final int LONGEST_COMMENT = 100;

  private final Map<List<String>, String> comments;

  private StarterConfigWriter(Map<List<String>, String> comments) {
    this.comments = comments;
  }

  /** Returns the text of the file. {@code notes} become comments at its end. */
  public static String write(
      String name, YamlMapBuilder stores, YamlMapBuilder mappings, List<String> notes) {
    YamlMapBuilder all =
        new YamlMapBuilder().with("name", name).with("stores", stores).with("mappings", mappings);
    Node file = new StarterConfigWriter(all.comments()).node(List.of(), all.value());
    return new Present(UNBROKEN).emitToString(new Serialize(UNBROKEN).serializeOne(file).iterator())
        + notes.stream().map(note -> "# " + oneLine(note) + "\n").collect(joining());
  }

  private static String oneLine(String comment) {
    return comment.replaceAll("\\R|\\p{Cc}", " ");
  }

  private Node node(List<String> path, Value value) {
    if (value instanceof Value.Struct map) {
      return new MappingNode(
          Tag.MAP,
          map.fields().entrySet().stream()
              .map(entry -> entry(path, entry.getKey(), entry.getValue()))
              .toList(),
          isBlock(path, map) ? FlowStyle.BLOCK : FlowStyle.FLOW);
    } else if (value instanceof Value.Array list) {
      return new SequenceNode(
          Tag.SEQ,
          list.elements().stream().map(element -> node(below(path, ""), element)).toList(),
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

  private NodeTuple entry(List<String> parent, String name, Value value) {
    List<String> path = below(parent, name);
    Node key = node(path, new Value.Text(name));
    key.setBlockComments(
        WordUtils.wrap(oneLine(comments.getOrDefault(path, "")), LONGEST_COMMENT)
            .lines()
            .map(
                line ->
                    new CommentLine(
                        Optional.empty(), Optional.empty(), " " + line, CommentType.BLOCK))
            .toList());
    return new NodeTuple(key, node(path, value));
  }

  private boolean isBlock(List<String> path, Value.Struct map) {
    return path.size() < 3
        || List.of("fields", "embed", "views", "columns").contains(path.get(path.size() - 1))
        || map.find("columns") != null
        || Values.text(map).length() > LONGEST_FLOW
        || comments.keySet().stream()
            .anyMatch(
                inner -> inner.size() > path.size() && inner.subList(0, path.size()).equals(path));
  }

  private static List<String> below(List<String> path, String key) {
    return Stream.concat(path.stream(), Stream.of(key)).toList();
  }
}
