package io.twinbase.config.proposal;

import static io.twinbase.config.MappingFixture.json;
import static java.util.function.UnaryOperator.identity;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.config.InMemoryCatalog;
import io.twinbase.config.MappingFixture;
import io.twinbase.config.NamingStyle;
import io.twinbase.config.StarterConfigWriter;
import io.twinbase.config.YamlMapBuilder;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.ObjectIds;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Proposes mappings for tables and collections that exist only in memory, as {@code init} does. */
final class ProposalFixture {
  private static final Value OBJECT_ID = new Value.Text("ObjectId");

  /** A store in which the text "ObjectId" stands for every ObjectId. */
  private static final class ObjectIdCodec implements DocumentValueCodec, ObjectIds {
    @Override
    public Optional<ObjectIds> objectIds() {
      return Optional.of(this);
    }

    @Override
    public Value generate() {
      return OBJECT_ID;
    }

    @Override
    public boolean isObjectId(Value value) {
      return value.equals(OBJECT_ID);
    }

    @Override
    public Optional<Value> parse(Value text) {
      return Optional.of(text).filter(this::isObjectId);
    }
  }

  private final MappingFixture binder;
  private final InMemoryCatalog catalog;
  private final Map<String, DocumentSample> collections = new LinkedHashMap<>();
  private DocumentValueCodec codec = DocumentValueCodec.PLAIN;
  private boolean nest;

  ProposalFixture(Path folder, String tables) {
    binder = new MappingFixture(folder, tables);
    catalog = new InMemoryCatalog(tables);
  }

  ProposalFixture nested() {
    nest = true;
    return this;
  }

  /** Must come before the collections are added. */
  ProposalFixture withObjectIds() {
    codec = new ObjectIdCodec();
    return this;
  }

  ProposalFixture collection(String name, String... documents) {
    DocumentSample sample = new DocumentSample(codec);
    List.of(documents).forEach(document -> sample.add(json(document)));
    collections.put(name, sample);
    return this;
  }

  /** Also checks that every proposed mapping can be read back from its file, and binds. */
  Proposal propose() {
    OrmModelNames models = OrmModelNames.of(catalog.names());
    Map<String, String> pairs =
        TableCollectionMatcher.pair(
            models, catalog.names(), List.copyOf(collections.keySet()), identity());
    Map<String, DocumentSample> samples = new HashMap<>();
    pairs.forEach((table, collection) -> samples.put(table, collections.get(collection)));
    List<Table> tables =
        catalog.tables().stream()
            .filter(table -> FrameworkTableDetector.whyLeftOut(table).isEmpty())
            .toList();
    YamlMapBuilder mappings =
        new TableMappingProposer(
                new InitStoreFindings("shop", catalog, models, samples),
                tables,
                NamingStyle.AS_IS,
                nest,
                parent -> true,
                codec.objectIds().isPresent())
            .mappings(
                (table, naming) ->
                    new YamlMapBuilder()
                        .with(
                            "between",
                            List.of("shop." + table, "docs." + pairs.getOrDefault(table, table))));
    YamlMapBuilder stores =
        new YamlMapBuilder().with("shop", "sqlite:shop.db").with("docs", "folder:docs");
    String file = StarterConfigWriter.write("test", stores, mappings, List.of());
    Map<String, Mapping> bound = new HashMap<>();
    for (Config.MappingSpec spec : binder.load(file).mappings()) {
      bound.put(spec.name().text(), binder.bind(spec).mapping());
    }
    return new Proposal(file, mappings.value(), bound);
  }

  /** The proposed mappings as a file, as values, and bound to their tables. */
  record Proposal(String file, Value.Struct mappings, Map<String, Mapping> bound) {
    /** Each mapping with its embeds, as in {@code orders(items: item, tags: tag via order_tag)}. */
    String outline() {
      return mappings.fields().entrySet().stream()
          .map(mapping -> mapping.getKey() + embeds((Value.Struct) mapping.getValue()))
          .collect(joining(" "));
    }

    private static String embeds(Value.Struct table) {
      return table.find("embed") instanceof Value.Struct embeds
          ? embeds.fields().entrySet().stream()
              .map(embed -> embed.getKey() + ": " + tables((Value.Struct) embed.getValue()))
              .collect(joining(", ", "(", ")"))
          : "";
    }

    private static String tables(Value.Struct embed) {
      Value through = embed.find("through");
      Value link = through instanceof Value.Struct detailed ? detailed.find("table") : through;
      return Values.text(embed.find("table"))
          + (link == null ? "" : " via " + Values.text(link))
          + embeds(embed);
    }

    /** The setting at a path that begins with a mapping's name, or NULL. */
    Value at(String... path) {
      return DocumentPaths.valueAt(mappings, List.of(path));
    }

    /** The comment above the first key of this name that has one. */
    String commentOn(String key) {
      Matcher comment = Pattern.compile("((?: *#.*\n)+) *" + key + ":").matcher(file);
      return comment.find() ? comment.group(1).replaceAll("\\s*#\\s*", " ").strip() : "";
    }
  }
}
