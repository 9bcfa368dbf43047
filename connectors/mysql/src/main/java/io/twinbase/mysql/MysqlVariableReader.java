package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.twinbase.jdbc.SqlConnection;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads variables that not every version of the servers has. */
final class MysqlVariableReader {
  private MysqlVariableReader() {}

  /**
   * The values of the variables that exist, by their names in lower case.
   *
   * @param scope what follows {@code SHOW}, such as {@code GLOBAL VARIABLES}
   */
  static Map<String, String> show(SqlConnection sql, String scope, Collection<String> names) {
    String list = String.join(", ", Collections.nCopies(names.size(), "?"));
    return sql
        .query(
            "SHOW " + scope + " WHERE Variable_name IN (" + list + ")",
            List.copyOf(names),
            row ->
                Map.entry(
                    row.getString(1).toLowerCase(Locale.ROOT),
                    requireNonNullElse(row.getString(2), "")))
        .stream()
        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
