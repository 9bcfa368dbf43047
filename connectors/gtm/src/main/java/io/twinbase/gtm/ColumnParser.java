package io.twinbase.gtm;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Setting;
import io.twinbase.core.Timing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The grammar of one view's {@code columns}. */
final class ColumnParser {
  static final List<String> SUBSCRIPT_KEYS = List.of("type", "format", "except", "references");
  static final List<String> STORED_KEYS =
      List.of("type", "format", "node", "piece", "delimiter", "invalid", "unique", "references");
  static final List<String> COMPUTED_KEYS =
      List.of("type", "format", "compute", "reads", "schedule", "history", "invalid");

  private static final int LONGEST_CODE = 2000;
  private static final String STRING = "\"[^\"]*+\"";
  private static final Pattern PLACEHOLDER = Pattern.compile(STRING + "|\\{([^}]*)}");
  // A caret after $$ or a label names a routine.
  private static final Pattern GLOBAL =
      Pattern.compile(STRING + "|\\$\\$[%\\w]*+\\^[%\\w]++|(" + Reference.GLOBAL + ")");

  private final Setting view;
  private final Reference root;
  private final NotationParser notations;
  private final List<Setting> given;
  private final List<Reference> nodes = new ArrayList<>();
  private final Map<String, ViewColumn> stored = new LinkedHashMap<>();

  ColumnParser(Setting view, Reference root, NotationParser notations) {
    this.view = view;
    this.root = root;
    this.notations = notations;
    given = view.find("columns").map(Setting::entries).orElse(List.of());
    nodes.add(root);
    root.variables().forEach(name -> stored.put(name, subscript(name)));
    given.stream()
        .filter(column -> !stored.containsKey(column.name()) && find(column, "compute").isEmpty())
        .toList()
        .forEach(column -> stored.put(column.name(), stored(column)));
  }

  List<Reference> nodes() {
    return List.copyOf(nodes);
  }

  List<ViewColumn> columns() {
    return Stream.concat(
            root.variables().stream().map(name -> requireNonNull(stored.get(name))),
            given.stream()
                .filter(column -> !root.variables().contains(column.name()))
                .map(
                    column ->
                        Optional.ofNullable(stored.get(column.name()))
                            .orElseGet(() -> computed(column))))
        .toList();
  }

  /** A column may be given by its type alone. */
  private static Optional<Setting> find(Setting column, String key) {
    return column.isMap()
        ? column.find(key)
        : Optional.of(column).filter(unused -> key.equals("type"));
  }

  private ViewColumn column(
      Setting column, String what, List<String> keys, Supplier<ViewColumn.Source> source) {
    // First, as a comma that has cut the type short leaves a key behind.
    Notation notation =
        find(column, "type")
            .or(() -> find(column, "format"))
            .map(type -> notations.parse(type, find(column, "format").orElse(null)))
            .orElseGet(notations::text);
    if (column.isMap()) {
      column.allowing(what, keys);
    }
    boolean blanks =
        find(column, "invalid")
            .or(() -> view.find("invalid"))
            .map(ColumnParser::blanks)
            .orElse(false);
    return new ViewColumn(
        column.name(),
        notation,
        source.get(),
        blanks,
        find(column, "unique").map(Setting::flag).orElse(false),
        find(column, "references").map(Setting::text).orElse(null));
  }

  private static boolean blanks(Setting invalid) {
    List<String> choices = List.of("park", "blank");
    if (!choices.contains(invalid.text())) {
      throw invalid.unknown(invalid.text(), "a value of 'invalid'", choices);
    }
    return invalid.text().equals("blank");
  }

  private ViewColumn subscript(String name) {
    int index = root.variables().indexOf(name);
    return given.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .map(
            column ->
                column(
                    column,
                    "a subscript's column",
                    SUBSCRIPT_KEYS,
                    () -> new ViewColumn.Subscript(index, raws(column, "except"))))
        .orElseGet(
            () ->
                new ViewColumn(
                    name,
                    notations.text(),
                    new ViewColumn.Subscript(index, List.of()),
                    false,
                    false,
                    null));
  }

  private List<String> raws(Setting column, String key) {
    return find(column, key).stream()
        .flatMap(list -> list.items().stream())
        .map(this::raw)
        .toList();
  }

  private String raw(Setting setting) {
    return ViewParser.spelled(setting, () -> notations.encoding().raw(setting.text()));
  }

  private ViewColumn stored(Setting column) {
    return column(column, "a column", STORED_KEYS, () -> piece(column));
  }

  private ViewColumn.Piece piece(Setting column) {
    List<String> path = raws(column, "node");
    Reference node = root.under(path.stream().map(Reference.Constant::new).toList());
    if (node.depth() > Reference.MOST_SUBSCRIPTS
        || path.stream().anyMatch(subscript -> subscript.matches("(?s)\".*\"|.*\\p{Cntrl}.*"))) {
      throw column.problem(
          "The node of " + column.name() + " is not a few plain subscripts.",
          "Write them without M's quotes, as in 'node: ADDR' or 'node: [ADDR, 1]'.");
    } else if (path.stream().anyMatch(subscript -> subscript.matches("-?0\\.\\d+"))) {
      throw column.problem(
          "The node of "
              + column.name()
              + " has a zero before its point, and M's numbers have none.",
          "Write it as M does, as in 'node: .11'.");
    } else if (!nodes.contains(node)) {
      nodes.add(node);
    }
    Optional<Setting> number = find(column, "piece");
    if (number.filter(piece -> !piece.text().matches("[1-9]\\d{0,3}")).isPresent()) {
      throw column.problem(
          "The piece of " + column.name() + " is not a number from 1 to 9999.",
          "Count the pieces from 1, as $PIECE does.");
    }
    String delimiter =
        number.isEmpty()
            ? ""
            : raw(
                find(column, "delimiter")
                    .orElseGet(
                        () ->
                            view.require(
                                "delimiter",
                                "Say what stands between the pieces, in quotes, as in delimiter:"
                                    + " '|'.")));
    ViewColumn.Piece piece =
        new ViewColumn.Piece(
            nodes.indexOf(node),
            delimiter,
            number.map(Setting::text).map(Integer::parseInt).orElse(0));
    for (ViewColumn other : stored.values()) {
      if (other.source() instanceof ViewColumn.Piece taken
          && taken.node() == piece.node()
          && (taken.number() == piece.number() || !taken.delimiter().equals(delimiter))) {
        throw column.problem(
            "Columns "
                + other.name()
                + " and "
                + column.name()
                + " overlap in one node, so a write to either would change both.",
            "Give each its own 'piece', with one delimiter, or its own 'node'; or compute one of"
                + " them.");
      }
    }
    return piece;
  }

  private ViewColumn computed(Setting column) {
    return column(
        column,
        "a computed column",
        COMPUTED_KEYS,
        () -> {
          Setting expression = column.require("compute", "");
          List<Reference> reads =
              column.find("reads").stream()
                  .flatMap(list -> list.items().stream())
                  .map(this::read)
                  .toList();
          Timing schedule = column.find("schedule").map(Setting::timing).orElse(null);
          if (schedule == null) {
            requireRefreshed(column, expression.text(), reads);
          }
          return new ViewColumn.Computed(
              code(expression),
              reads,
              schedule,
              column.find("history").map(Setting::flag).orElse(null));
        });
  }

  private Reference read(Setting setting) {
    Reference reference = ViewParser.reference(setting, notations.encoding());
    for (String name : reference.variables()) {
      if (!name.equals(Reference.ANY.name()) && !stored.containsKey(name)) {
        throw setting.unknown(name, "a stored column of " + view.name(), stored.keySet());
      }
    }
    return reference;
  }

  /** A value that went stale would do so without a word. */
  private static void requireRefreshed(Setting column, String expression, List<Reference> reads) {
    Optional<String> unlisted =
        GLOBAL
            .matcher(expression)
            .results()
            .map(found -> found.group(1))
            .filter(
                global ->
                    global != null
                        && reads.stream().noneMatch(read -> read.global().equals(global)))
            .findFirst();
    if (unlisted.isPresent() || (expression.contains("$$") && column.find("reads").isEmpty())) {
      throw column.problem(
          "Nothing says when "
              + column.name()
              + " has to be computed again"
              + unlisted.map(global -> " for a change to " + global).orElse("")
              + ".",
          "List the nodes that it reads, as in reads: ['^POSTING(id)'], or [] if those are the"
              + " row's own; or give it a 'schedule'.");
    }
  }

  private String code(Setting expression) {
    String text = expression.text().strip();
    if (text.length() > LONGEST_CODE || text.matches("(?s).*\\p{Cntrl}.*")) {
      throw expression.problem(
          "The expression is not one line of up to " + LONGEST_CODE + " characters.",
          "Move it into a routine, and call that.");
    }
    String code =
        PLACEHOLDER
            .matcher(text)
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1) == null
                            ? found.group()
                            : variable(expression, found.group(1))));
    return ViewParser.spelled(expression, () -> notations.encoding().raw(code));
  }

  private String variable(Setting expression, String name) {
    ViewColumn column = stored.get(name);
    if (column == null) {
      throw expression.unknown(name, "a stored column of " + view.name(), stored.keySet());
    }
    return column.source() instanceof ViewColumn.Piece piece
        ? piece.code("$get(%twv(" + (piece.node() + 1) + "))")
        : "%twk(" + (root.variables().indexOf(name) + 1) + ")";
  }
}
