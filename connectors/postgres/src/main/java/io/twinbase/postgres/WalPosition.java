package io.twinbase.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.jdbc.SqlConnection;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A saved position in the WAL. It includes the tables' states, because logical decoding does not
 * report schema changes.
 *
 * @param history identifies the server, its timeline and the publication; the LSN is meaningless if
 *     any of these changes
 */
record WalPosition(
    long lsn, String history, Map<String, PostgresSchemaChangeDetector.State> tables) {
  private static final Pattern HEAD = Pattern.compile("(\\d{1,18}) (\\S+)");
  private static final Pattern TABLE =
      Pattern.compile("(\\d{1,10}) (\\d{1,10}) (\\S+) (\\S+) (\\S+)");

  static String history(SqlConnection sql, PostgresPublication publication) {
    return sql.strings(
                "SELECT system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8)"
                    + " FROM pg_control_system()")
            .get(0)
        + "/"
        + publication.id();
  }

  String token() {
    StringBuilder token = new StringBuilder().append(lsn).append(' ').append(history);
    tables.forEach(
        (name, state) ->
            token
                .append('\n')
                .append(state.oid())
                .append(' ')
                .append(state.membership())
                .append(' ')
                .append(state.origin())
                .append(' ')
                .append(state.structure())
                .append(' ')
                .append(URLEncoder.encode(name, UTF_8)));
    return token.toString();
  }

  static Optional<WalPosition> parse(String token) {
    Matcher head = HEAD.matcher(token);
    if (!head.lookingAt()) {
      return Optional.empty();
    }
    Map<String, PostgresSchemaChangeDetector.State> tables = new LinkedHashMap<>();
    TABLE
        .matcher(token.substring(head.end()))
        .results()
        .forEach(
            table ->
                tables.put(
                    URLDecoder.decode(table.group(5), UTF_8),
                    new PostgresSchemaChangeDetector.State(
                        Long.parseLong(table.group(1)),
                        Long.parseLong(table.group(2)),
                        table.group(3),
                        table.group(4))));
    return Optional.of(new WalPosition(Long.parseLong(head.group(1)), head.group(2), tables));
  }
}
