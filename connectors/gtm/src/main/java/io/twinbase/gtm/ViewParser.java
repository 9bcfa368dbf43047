package io.twinbase.gtm;

import io.twinbase.core.Setting;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.value.Misfit;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The grammar of a store's {@code views}, down to their columns. */
final class ViewParser {
  static final List<String> STORE_KEYS = List.of("views", "charset", "zone");
  static final List<String> KEYS = List.of("global", "delimiter", "invalid", "columns");

  private ViewParser() {}

  static Views parse(@Nullable Setting store) {
    if (store == null) {
      return Views.NONE;
    }
    NotationParser notations =
        new NotationParser(
            store.find("charset").map(ViewParser::encoding).orElse(Views.NONE.encoding()),
            store.find("zone").map(ViewParser::zone).orElse(ZoneOffset.UTC));
    List<Setting> given = store.find("views").map(Setting::entries).orElse(List.of());
    Views views =
        new Views(given.stream().map(view -> view(view, notations)).toList(), notations.encoding());
    given.forEach(view -> requireParents(view, views));
    given.forEach(view -> requireLikeKeys(view, views));
    return views;
  }

  /** M code and its numbers are ASCII, so a set must have that as it is. */
  private static Encoding encoding(Setting name) {
    try {
      Encoding encoding = new Encoding(Charset.forName(name.text()));
      if (encoding.raw("^A(1)").equals("^A(1)")) {
        return encoding;
      }
    } catch (IllegalArgumentException | UnsupportedOperationException | Misfit e) {
      // As for one that lacks ASCII.
    }
    throw name.problem(
        "'" + name.text() + "' is no character set that GT.M can hold.",
        "Name one such as UTF-8, ISO-8859-1 or windows-1251.");
  }

  private static ZoneId zone(Setting name) {
    try {
      return ZoneId.of(name.text());
    } catch (DateTimeException e) {
      throw name.unknown(name.text(), "a time zone", ZoneId.getAvailableZoneIds());
    }
  }

  private static View view(Setting view, NotationParser notations) {
    view.allowing("a view", KEYS);
    Setting global =
        view.require("global", "Name the node of each row, as in 'global: ^CLIENT(id)'.");
    Reference root = reference(global, notations.encoding());
    List<String> key = root.variables();
    if (key.isEmpty()
        || key.contains(Reference.ANY.name())
        || Set.copyOf(key).size() < key.size()) {
      throw global.problem(
          "'" + global.text() + "' does not tell its rows apart.",
          "Give each subscript that varies the name of a column of its own, as in"
              + " ^CLIENT(id,\"PHONE\",seq).");
    }
    ColumnParser parser = new ColumnParser(view, root, notations);
    List<ViewColumn> columns = parser.columns();
    String definition =
        parser.nodes().stream().map(Reference::code).toList()
            + " "
            + notations.encoding().charset()
            + " "
            + notations.zone()
            + columns.stream().map(ViewParser::definition).toList();
    return new View(view.name(), parser.nodes(), columns, notations.encoding(), definition);
  }

  private static String definition(ViewColumn column) {
    return column.name()
        + " "
        + column.notation().type()
        + column.notation().description()
        + column.blanks()
        + column
            .computed()
            .map(computed -> computed.code() + computed.reads())
            .orElseGet(column.source()::toString);
  }

  static Reference reference(Setting setting, Encoding encoding) {
    Reference reference =
        spelled(setting, () -> Reference.parse(setting.text(), encoding))
            .orElseThrow(
                () ->
                    setting.problem(
                        "'" + setting.text() + "' is not a node of a global.",
                        "Write it as ^CLIENT(id,\"PHONE\",seq), with up to "
                            + Reference.MOST_SUBSCRIPTS
                            + " subscripts. Inside braces or brackets, put it in single quotes."));
    if (reference.global().startsWith("^twinbase")) {
      throw setting.problem(
          reference.global() + " is Twinbase's own.", "Name one of the application's globals.");
    }
    return reference;
  }

  /** Encodes some of a setting's text. */
  static <T> T spelled(Setting setting, Supplier<T> encoding) {
    try {
      return encoding.get();
    } catch (Misfit e) {
      throw setting.problem(e.reason() + ".", "Correct it, or the store's 'charset'.");
    }
  }

  private static void requireParents(Setting view, Views views) {
    for (ViewColumn column : views.get(view.name()).columns()) {
      String parent = column.references();
      if (parent != null
          && views.find(parent).filter(found -> found.keyNames().size() == 1).isEmpty()) {
        throw view.require("columns", "")
            .require(column.name(), "")
            .unknown(parent, "a view with a key of one column", views.names());
      }
    }
  }

  private static void requireLikeKeys(Setting setting, Views views) {
    View view = views.get(setting.name());
    for (ForeignKey key : views.foreignKeys(view)) {
      for (int i = 0; i < key.columns().size(); i++) {
        ViewColumn own = view.column(key.columns().get(i));
        ViewColumn other = views.get(key.parent()).key().get(i);
        if (!own.notation().description().equals(other.notation().description())) {
          throw setting.problem(
              "Column "
                  + own.name()
                  + " of "
                  + view.name()
                  + " holds the "
                  + other.name()
                  + " of "
                  + key.parent()
                  + ", and has another type.",
              "Give both the same under 'columns'.");
        }
      }
    }
  }
}
