package io.twinbase.engine.ledger;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a mapping looked like when its records were last stored.
 *
 * @param identity what makes two records the same one; if it changes, the ledger's records are void
 * @param embeds the same for the rows of each embed, by its path
 * @param fields each column's field, by {@link #nameOf}
 */
public record Layout(
    List<String> key,
    String identity,
    Map<String, String> embeds,
    Map<String, String> fields,
    boolean oneWay) {
  public static Layout of(Mapping mapping) {
    Map<String, String> embeds = new LinkedHashMap<>();
    Map<String, String> fields = new LinkedHashMap<>();
    collect(mapping.root(), RowPath.ROOT, embeds, fields);
    String identity =
        mapping.places().first()
            + " "
            + mapping.places().second()
            + " "
            + mapping.columnSide()
            + " "
            + mapping.root().keyNames();
    return new Layout(mapping.root().keyNames(), identity, embeds, fields, mapping.oneWay());
  }

  private static void collect(
      Node node, RowPath path, Map<String, String> embeds, Map<String, String> fields) {
    node.fields()
        .forEach(
            binding ->
                fields.put(nameOf(new Field(path, binding.name())), binding.path().toString()));
    for (Node embed : node.embeds()) {
      RowPath child = path.child(embed.name(), Key.NONE);
      List<String> key =
          embed.key().stream().map(binding -> binding.name() + "=" + binding.field()).toList();
      embeds.put(
          nameOf(Field.existenceOf(child)),
          embed.kind()
              + " "
              + embed.table().name()
              + embed.join().columns()
              + embed.join().parentColumns()
              + key);
      collect(embed, child, embeds, fields);
    }
  }

  private static String nameOf(Field field) {
    return field.row().steps().stream().map(step -> step.embed() + "\0").collect(joining())
        + field.column();
  }

  /** Whether records stored under an earlier layout can be carried over to this one. */
  public boolean continues(Layout earlier) {
    return identity.equals(earlier.identity)
        && embeds.entrySet().stream()
            .allMatch(
                embed ->
                    embed
                        .getValue()
                        .equals(earlier.embeds.getOrDefault(embed.getKey(), embed.getValue())));
  }

  public boolean renames(Field field, Layout earlier) {
    String before = earlier.fields.get(nameOf(field));
    return before != null && !before.equals(fields.get(nameOf(field)));
  }

  byte[] encode() {
    return Encoder.bytes(
        out -> {
          out.each(key, out::text);
          out.text(identity);
          for (Map<String, String> names : List.of(embeds, fields)) {
            out.each(
                names.entrySet(),
                name -> {
                  out.text(name.getKey());
                  out.text(name.getValue());
                });
          }
          out.flag(oneWay);
        });
  }

  static Layout decode(byte[] bytes) {
    Decoder in = new Decoder(bytes);
    return new Layout(
        in.each(in::text),
        in.text(),
        in.pairs(in::text, in::text),
        in.pairs(in::text, in::text),
        in.flag());
  }
}
