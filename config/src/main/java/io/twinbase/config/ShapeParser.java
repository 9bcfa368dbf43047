package io.twinbase.config;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The grammar of what a mapping and an embed have in common, and of embeds and fields. */
record ShapeParser(
    Sides<Config.StoreSpec> stores, boolean oneWay, Function<Word, Config.PlaceSpec> journals) {
  private static final List<String> SHAPE_KEYS =
      List.of(
          "fields",
          "others",
          "exclude",
          "on_insert",
          "embed",
          "key",
          "match",
          "where",
          "soft_delete",
          "allow",
          "conflicts",
          "merge",
          "together",
          "edited_at",
          "version",
          "journal");
  static final List<String> EMBED_KEYS =
      withShapeKeys("table", "join", "through", "flatten", "value", "order", "id");
  static final List<String> LINK_KEYS =
      List.of(
          "table",
          "join",
          "fields",
          "on_insert",
          "key",
          "match",
          "where",
          "soft_delete",
          "merge",
          "together",
          "edited_at");
  static final List<String> FIELD_KEYS =
      List.of(
          "column",
          "type",
          "format",
          "values",
          "default",
          "if_null",
          "insert_only",
          "read_only",
          "references",
          "mask");
  static final List<String> FLAG_KEYS = List.of("column", "deleted", "live");

  static List<String> withShapeKeys(String... own) {
    return Stream.concat(Stream.of(own), SHAPE_KEYS.stream()).toList();
  }

  Shape shape(Yaml yaml) {
    return new Shape(
        yaml.entriesOf("fields").stream().map(this::field).toList(),
        rest(yaml),
        yaml.wordsOf("exclude"),
        yaml.entriesOf("embed").stream().map(this::embed).toList(),
        new Shape.Rows(
            yaml.wordsOf("key"),
            yaml.entriesOf("match").stream()
                .map(constant -> Map.entry(constant.key(), constant.literal()))
                .toList(),
            yaml.find("soft_delete").map(ShapeParser::flag).orElse(null),
            yaml.wordOf("where"),
            yaml.find("allow").map(words -> allowed(words, yaml)).orElse(null)),
        new Shape.Merging(
            yaml.find("conflicts")
                .map(rule -> rule(rule.word(), "a way to settle conflicts", List.of()))
                .orElse(null),
            yaml.entriesOf("merge").stream()
                .map(
                    rule ->
                        Map.entry(
                            rule.key(),
                            rule(
                                rule.word(),
                                "a way to merge",
                                List.of(Rule.SUM, Rule.MAX, Rule.MIN))))
                .toList(),
            yaml.find("together").map(Yaml::groups).orElse(List.of()),
            yaml.wordOf("edited_at"),
            yaml.wordsOf("version")),
        yaml.find("journal").map(Yaml::word).map(journals).orElse(null),
        yaml.find("naming")
            .map(naming -> naming.word().oneOf("a style of names", Naming.choices()))
            .orElse(Naming.AS_IS),
        yaml.entriesOf("on_insert").stream()
            .map(value -> Map.entry(value.key(), value.nestedLiteral()))
            .toList());
  }

  private static Shape.Rest rest(Yaml yaml) {
    if (yaml.find("others").isPresent()) {
      return yaml.flagOf("others") ? Shape.Rest.MAPPED : Shape.Rest.LEFT_OUT;
    }
    return yaml.find("fields").isEmpty() ? Shape.Rest.MAPPED : Shape.Rest.LEFT_OUT_BY_DEFAULT;
  }

  private static Shape.Flag flag(Yaml yaml) {
    return yaml.isMap()
        ? new Shape.Flag(
            yaml.allowing("'soft_delete'", FLAG_KEYS)
                .require("column", "Name the flag's column.")
                .word(),
            yaml.literalOf("deleted"),
            yaml.literalOf("live"))
        : new Shape.Flag(yaml.word(), null, null);
  }

  private static Shape.Allowed allowed(Yaml yaml, Yaml owner) {
    Set<Operation> operations =
        yaml.words().stream()
            .map(word -> word.oneOf("something to allow", byName(Stream.of(Operation.values()))))
            .collect(Collectors.toSet());
    if (operations.contains(Operation.CREATE)) {
      if (owner.find("through").isEmpty() || owner.find("value").isEmpty()) {
        throw yaml.key()
            .problem(
                "'create' is for an embed that has both 'through' and 'value'.",
                "To allow new rows here, write 'insert'.");
      } else if (!operations.contains(Operation.INSERT)) {
        throw yaml.key()
            .problem(
                "'create' makes a row for a new link, and no link may be inserted.",
                "Allow 'insert' too.");
      }
    }
    return new Shape.Allowed(yaml.key(), operations);
  }

  private static <E extends Enum<E>> Map<String, E> byName(Stream<E> constants) {
    Map<String, E> named = new LinkedHashMap<>();
    constants.forEach(constant -> named.put(constant.name().toLowerCase(Locale.ROOT), constant));
    return named;
  }

  private Rule rule(Word word, String what, List<Rule> more) {
    Map<String, Rule> rules =
        byName(Stream.concat(Stream.of(Rule.LATEST, Rule.MANUAL), more.stream()));
    Stream.of(Side.values())
        .forEach(side -> rules.putIfAbsent(stores.get(side).name(), Rule.favouring(side)));
    Rule rule = word.oneOf(what, rules);
    for (Config.StoreSpec store : List.of(stores.first(), stores.second())) {
      if (rule == Rule.SUM && !oneWay && !store.options().keepsReceipts()) {
        throw word.problem(
            "Store "
                + store.name()
                + " has no receipts, so a change to a sum could be added twice.",
            "Remove 'receipts: none', or the sum.");
      }
    }
    return rule;
  }

  private FieldSpec field(Yaml yaml) {
    if (!yaml.isMap()) {
      return FieldSpec.plain(yaml.key(), yaml.word());
    }
    yaml.allowing("a field", FIELD_KEYS);
    if (yaml.flagOf("read_only") && yaml.flagOf("insert_only")) {
      throw yaml.key()
          .problem(
              "'" + yaml.key().text() + "' is both read-only and written at insert.",
              "Keep one of the two.");
    }
    Word mask = yaml.wordOf("mask");
    if (mask != null) {
      MaskBinder.requireUsable(yaml, mask, oneWay);
    }
    return new FieldSpec(
        yaml.key(),
        requireNonNullElse(yaml.wordOf("column"), yaml.key()),
        yaml.wordOf("type"),
        yaml.wordOf("format"),
        yaml.find("values").map(Yaml::literalPairs).orElse(List.of()),
        yaml.literalOf("default"),
        yaml.literalOf("if_null"),
        yaml.flagOf("read_only")
            ? Binding.Role.DERIVED
            : yaml.flagOf("insert_only") ? Binding.Role.INSERT_ONLY : Binding.Role.WRITABLE,
        yaml.wordOf("references"),
        mask);
  }

  private EmbedSpec embed(Yaml yaml) {
    yaml.allowing("an embed", EMBED_KEYS);
    for (String other :
        List.of(
            "fields", "others", "exclude", "embed", "flatten", "merge", "together", "edited_at")) {
      if (yaml.find("value").isPresent() && yaml.find(other).isPresent()) {
        throw yaml.require(other, "")
            .key()
            .problem(
                "With 'value' an embed holds plain values, so '" + other + "' has no meaning.",
                "Remove one of the two.");
      }
    }
    if (yaml.find("id").isPresent() && (yaml.find("value").isPresent() || yaml.flagOf("flatten"))) {
      throw yaml.require("id", "")
          .key()
          .problem(
              "With 'value' or 'flatten' a row is no object of its own, so it can have no id.",
              "Remove 'id'.");
    }
    if (yaml.find("through").isPresent() && yaml.find("journal").isPresent()) {
      throw yaml.require("journal", "")
          .key()
          .problem(
              "With 'through' an embed has two tables, and a journal is of one.",
              "Give the table a mapping of its own, with the journal.");
    }
    return joined(yaml, shape(yaml), yaml.find("through").map(this::link).orElse(null));
  }

  private EmbedSpec link(Yaml yaml) {
    if (!yaml.isMap()) {
      return new EmbedSpec(
          yaml.key(),
          yaml.word(),
          List.of(),
          List.of(),
          Shape.BARE,
          null,
          false,
          null,
          null,
          Form.ElementId.LIKE_DOCUMENT);
    }
    Shape shape = shape(yaml.allowing("'through'", LINK_KEYS));
    return joined(yaml, shape.withFields(shape.fields(), false), null);
  }

  private static EmbedSpec joined(Yaml yaml, Shape shape, @Nullable EmbedSpec through) {
    Word table = yaml.require("table", "Name the table whose rows are embedded.").word();
    boolean spelled = yaml.find("join").filter(Yaml::isMap).isPresent();
    return new EmbedSpec(
        yaml.key(),
        table,
        spelled ? yaml.entriesOf("join").stream().map(Yaml::key).toList() : yaml.wordsOf("join"),
        spelled ? yaml.entriesOf("join").stream().map(Yaml::word).toList() : List.of(),
        shape,
        through,
        yaml.flagOf("flatten"),
        yaml.wordOf("value"),
        yaml.wordOf("order"),
        yaml.find("id").map(id -> elementId(id.word())).orElse(Form.ElementId.LIKE_DOCUMENT));
  }

  private static Form.ElementId elementId(Word word) {
    return switch (word.text()) {
      case MappingParser.OBJECT_ID -> Form.ElementId.OBJECT_ID;
      case "none" -> Form.ElementId.NONE;
      default -> throw word.unknown("an embed's 'id'", List.of(MappingParser.OBJECT_ID, "none"));
    };
  }
}
