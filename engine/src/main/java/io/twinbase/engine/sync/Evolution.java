package io.twinbase.engine.sync;

import static java.util.stream.Collectors.joining;

import io.twinbase.config.FieldNaming;
import io.twinbase.config.FieldSurvey;
import io.twinbase.config.Shape;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.HiddenFields;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds columns for the fields that the documents of an evolving mapping have gained. */
final class Evolution {
  private static final Logger LOG = LoggerFactory.getLogger(Evolution.class);

  private final Stores stores;
  // The fields that can have no column, and for which the documents need not be read again.
  private final Set<Map.Entry<Route, String>> declined = new HashSet<>();

  Evolution(Stores stores) {
    this.stores = stores;
  }

  /** Throws {@link Reopen} if it has added any, as the mapping then has more fields. */
  void consider(Lane lane, Collection<Reading> readings) {
    Route route = lane.route();
    Mapping mapping = route.mapping();
    if (!route.standing().spec().evolves()
        || !lane.sends()
        || !(lane.endpoint().store() instanceof DocumentStore documents)) {
      return;
    }

    Set<String> unmapped =
        readings.stream()
            .flatMap(
                reading ->
                    reading instanceof Reading.Found found
                        ? found.unmapped().stream()
                        : Stream.empty())
            .filter(field -> !mapping.hidden().touches(field))
            .filter(field -> !declined.contains(Map.entry(route, field)))
            .collect(Collectors.toSet());
    if (unmapped.isEmpty()) {
      return;
    }
    Place root = lane.opposite().place();
    Function<Node, List<String>> present =
        node ->
            stores
                .describe(new Place(root.store(), node.table().name()))
                .orElse(node.table())
                .columnNames();

    FieldNaming naming = FieldNaming.of(route.standing().spec(), mapping.columnSide());
    Map<Node, FieldSurvey> surveys = new LinkedHashMap<>();
    evolving(mapping.root(), route.standing().spec().shape())
        .forEach(node -> surveys.put(node, new FieldSurvey(documents.spelling(), naming)));
    Stores.on(
        lane.store(),
        () ->
            Surveys.each(
                documents, mapping.documents(), document -> survey(mapping, document, surveys)));
    boolean added = false;
    for (Map.Entry<Node, FieldSurvey> survey : surveys.entrySet()) {
      String table = survey.getKey().table().name();
      for (String field : survey.getValue().unnameable()) {
        LOG.warn(
            "Mapping {} cannot evolve: {} {}",
            mapping.name(),
            naming.whyNoColumn(field),
            naming.howToName(field));
      }
      List<Column> columns =
          survey.getValue().columns(present.apply(survey.getKey())).stream()
              .filter(column -> survey.getValue().hasValues(naming.fieldOf(column.name())))
              .toList();
      if (!columns.isEmpty() && add(route, new Place(root.store(), table), columns)) {
        added = true;
      }
    }
    if (added) {
      throw Reopen.forSchema();
    }
    unmapped.forEach(field -> declined.add(Map.entry(route, field)));
  }

  private boolean add(Route route, Place table, List<Column> columns) {
    try {
      Stores.on(
          table.store(),
          () -> ((TableStore) stores.get(table.store())).addColumns(table.dataset(), columns));
    } catch (Problem e) {
      if (e.kind() != Problem.Kind.SETUP) {
        throw e;
      }
      LOG.warn("Mapping {} cannot evolve: {}", route.mapping().name(), e.getMessage());
      return false;
    }
    LOG.info(
        "Mapping {}: added {} to table {}",
        route.mapping().name(),
        columns.stream().map(Column::name).collect(joining(", ")),
        table);
    return true;
  }

  /** The nodes whose objects' other fields are mapped under their own names. */
  private static Stream<Node> evolving(Node node, Shape shape) {
    return Stream.concat(
        Stream.of(node).filter(unused -> shape.others()),
        shape.embeds().stream()
            .flatMap(
                spec ->
                    node.embed(spec.nodeName()).stream()
                        .filter(
                            embed ->
                                embed.isOwned()
                                    && embed.form().style() == Form.Style.OBJECT
                                    && embed.form().link() == Form.Link.NONE)
                        .flatMap(embed -> evolving(embed, spec.shape()))));
  }

  private static void survey(
      Mapping mapping, Value.Struct document, Map<Node, FieldSurvey> surveys) {
    try {
      if (mapping.ids().picks(document)) {
        survey(mapping, mapping.root(), mapping.hidden(), document, surveys);
      }
    } catch (Misfit parked) {
      // Its fields are looked at once it is mended.
    }
  }

  private static void survey(
      Mapping mapping,
      Node node,
      HiddenFields hidden,
      Value.Struct object,
      Map<Node, FieldSurvey> surveys) {
    Set<String> mapped =
        DocumentPaths.accounted(mapping, node).stream()
            .map(path -> path.get(0))
            .collect(Collectors.toSet());
    Optional.ofNullable(surveys.get(node))
        .ifPresent(
            survey ->
                survey.addAll(object, field -> !mapped.contains(field) && !hidden.touches(field)));
    node.nested()
        .forEach(
            embed ->
                DocumentPaths.of(embed, object)
                    .forEach(
                        element ->
                            survey(mapping, embed, hidden.under(embed.name()), element, surveys)));
  }
}
