package io.twinbase.jdbc;

import java.util.Collections;
import java.util.List;

/** Some SQL, and the parameters for its question marks. */
public record ParameterizedSql(String text, List<Object> parameters) {
  public static String repeated(String part, String separator, int count) {
    return String.join(separator, Collections.nCopies(count, part));
  }
}
