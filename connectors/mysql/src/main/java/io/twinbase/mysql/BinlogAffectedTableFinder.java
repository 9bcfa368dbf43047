package io.twinbase.mysql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.twinbase.spi.FeedEvent;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Determines which tables a statement in the binlog may have changed, without parsing the
 * statement.
 */
final class BinlogAffectedTableFinder {
  private static final char UNDECODABLE = 0xFFFD;
  private static final String NAME = "(`(?:[^`]|``)++`|\"[^\"]++\"|[\\p{L}\\p{N}_$]++)";
  private static final Pattern MENTION = Pattern.compile(NAME + "(?:\\s*+\\.\\s*+" + NAME + ")?");
  private static final String START = "(?is)\\s*+(?:/\\*.*?\\*/\\s*+)*+";
  private static final Pattern WIPES =
      Pattern.compile(
          START
              + "(?:TRUNCATE|DROP\\s+TABLE|CREATE\\s+OR\\s+REPLACE\\s+TABLE)\\b(?<names>[^(/]*).*");
  private static final Pattern DROPS_DATABASE =
      Pattern.compile(
          START
              + "(?:DROP|CREATE\\s+OR\\s+REPLACE)\\s+(?:DATABASE|SCHEMA)\\s+(?:IF\\s+EXISTS\\s+)?"
              + NAME
              + ".*");

  private static final Pattern WRITES =
      Pattern.compile(START + "(?:INSERT|REPLACE|UPDATE|DELETE|WITH|SELECT|DO)\\b");

  private final TableNameCaseSensitivity nameCase;
  private final String database;
  private final Supplier<List<String>> indirectWriteSources;
  private final Collection<String> tables;

  /**
   * Creates an analyzer. {@code indirectWriteSources} names the objects through which a statement
   * can change any table, such as views and tables with triggers.
   */
  BinlogAffectedTableFinder(
      TableNameCaseSensitivity nameCase,
      String database,
      Collection<String> tables,
      Supplier<List<String>> indirectWriteSources) {
    this.indirectWriteSources = indirectWriteSources;
    this.nameCase = nameCase;
    this.database = nameCase.fold(database);
    this.tables = tables;
  }

  /** Returns a wipe or an invalidation for each watched table that a statement names. */
  List<FeedEvent> eventsOf(String statement, String defaultDatabase) {
    Matcher dropsDatabase = DROPS_DATABASE.matcher(statement);
    if (dropsDatabase.matches() && normalize(dropsDatabase.group(1)).equals(database)) {
      return tables.stream().<FeedEvent>map(FeedEvent.DatasetWiped::new).toList();
    }
    // A prepared transaction's rows were logged before they became visible, so reads at that time
    // missed them.
    if (statement.startsWith("XA COMMIT")) {
      return tables.stream().<FeedEvent>map(FeedEvent.DatasetInvalidated::new).toList();
    }
    Matcher wipes = WIPES.matcher(statement);
    Set<String> wiped =
        wipes.matches()
            ? mentions(
                wipes.group("names").replaceFirst("(?is)\\s(LIKE|AS|SELECT)\\s.*", ""),
                defaultDatabase)
            : Set.of();
    // An invalidation costs only a reconciliation scan, so names match in any case. A wipe pauses a
    // mapping, so its names must match exactly.
    Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    named.addAll(mentions(statement, defaultDatabase));
    if (!named.isEmpty()
        && WRITES.matcher(statement).lookingAt()
        && indirectWriteSources.get().stream().anyMatch(named::contains)) {
      named.addAll(tables);
    }
    // A statement is logged in its client's character set. Unless that is UTF-8, a name with
    // non-ASCII characters cannot be recognised.
    if (statement.indexOf(UNDECODABLE) >= 0) {
      tables.stream().filter(table -> !US_ASCII.newEncoder().canEncode(table)).forEach(named::add);
    }
    return tables.stream()
        .filter(named::contains)
        .<FeedEvent>map(
            table ->
                wiped.contains(nameCase.fold(table))
                    ? new FeedEvent.DatasetWiped(table)
                    : new FeedEvent.DatasetInvalidated(table))
        .toList();
  }

  private Set<String> mentions(String text, String defaultDatabase) {
    Set<String> names = new HashSet<>();
    Matcher mention = MENTION.matcher(text);
    while (mention.find()) {
      String first = normalize(mention.group(1));
      if (mention.group(2) == null && nameCase.fold(defaultDatabase).equals(database)) {
        names.add(first);
      } else if (mention.group(2) != null && first.equals(database)) {
        names.add(normalize(mention.group(2)));
      }
    }
    return names;
  }

  /** The name without its quotes, in the form in which the server compares it. */
  private String normalize(String name) {
    return nameCase.fold(
        name.startsWith("`") || name.startsWith("\"")
            ? name.substring(1, name.length() - 1).replace("``", "`")
            : name);
  }
}
