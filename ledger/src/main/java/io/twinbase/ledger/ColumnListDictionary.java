package io.twinbase.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.RowColumnNames;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the lists of column names, so that a stored record state does not have to repeat them.
 */
final class ColumnListDictionary {
  /** The dictionary for data that must be readable without a ledger. It numbers nothing. */
  static final ColumnListDictionary NONE = new ColumnListDictionary(null);

  /** The number that precedes column names which are written out in full. */
  static final int UNLISTED = 0;

  // Documents that omit fields can produce any number of different lists.
  private static final int MAX_LISTS = 5000;

  private final @Nullable LedgerConnection db;
  private final Map<Integer, RowColumnNames> byNumber = new HashMap<>();
  private final Map<RowColumnNames, Integer> numbers = new HashMap<>();

  ColumnListDictionary(@Nullable LedgerConnection db) {
    this.db = db;
    load();
  }

  int numberOf(RowColumnNames header) {
    Integer known = numbers.get(header);
    if (known != null || db == null || byNumber.size() >= MAX_LISTS) {
      return requireNonNullElse(known, UNLISTED);
    }
    int number =
        (int)
            db.count(
                "INSERT INTO headers (names) VALUES (?) RETURNING number",
                LedgerEncoder.writeChecksummed(NONE, out -> out.each(header.names(), out::text)));
    add(number, header);
    return number;
  }

  RowColumnNames get(int number) {
    if (!byNumber.containsKey(number)) {
      load();
    }
    return requireNonNull(byNumber.get(number));
  }

  private void load() {
    if (db != null) {
      db.stream(
          "SELECT number, names FROM headers ORDER BY number",
          row ->
              Map.entry(
                  row.getInt(1),
                  LedgerDecoder.readChecksummed(
                      row.getBytes(2), NONE, in -> RowColumnNames.of(in.each(in::text)))),
          listed -> add(listed.getKey(), listed.getValue()));
    }
  }

  private void add(int number, RowColumnNames header) {
    byNumber.put(number, header);
    numbers.put(header, number);
  }
}
