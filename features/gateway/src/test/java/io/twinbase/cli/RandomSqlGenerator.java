package io.twinbase.cli;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Generates random statements on a shop's tables from a seed. Each query has exactly one correct
 * result, so none depends on which of two equal texts is returned.
 */
final class RandomSqlGenerator {
  static final String[] TABLES = {"customer", "orders", "tag"};
  static final String SCHEMA =
      """
      CREATE TABLE customer (id INT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(40) UNIQUE, name VARCHAR(20), tier ENUM('gold', 'basic', 'Silver') NOT NULL DEFAULT 'basic',
        credit DECIMAL(9,2) DEFAULT 10, born DATE, user VARCHAR(9) COLLATE utf8mb4_bin, CHECK (credit < 90000));
      CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, customer INT, qty SMALLINT, weight DOUBLE, placed DATETIME(3), seen TIMESTAMP NULL, paid BOOLEAN, FOREIGN KEY (customer) REFERENCES customer (id));
      CREATE TABLE tag (orders BIGINT, word VARCHAR(9), value INT, PRIMARY KEY (orders, word), FOREIGN KEY (orders) REFERENCES orders (id) ON DELETE CASCADE);
      INSERT INTO customer (id, name, tier, born) WITH RECURSIVE s (n) AS (SELECT 1 UNION SELECT n + 1 FROM s WHERE n < 18)
        SELECT n, ELT(n % 5, 'ada', 'Bo', 'ADA ', 'Zoë'), 1 + n % 3, '2024-01-31' + INTERVAL n % 4 MONTH FROM s;
      INSERT INTO orders (id, customer, qty, placed, paid) SELECT id, 1 + id % 7, id % 6, born, id % 2 FROM customer;
      INSERT INTO tag SELECT id, name, id % 9 FROM customer WHERE name IS NOT NULL\
      """;

  private final Random random;
  private final List<Object> parameters = new ArrayList<>();
  private List<String> scope = List.of();
  private int lastId = 100;

  /** A generated statement. {@code sorted} is true if its rows have only one valid order. */
  record GeneratedStatement(String sql, List<Object> parameters, boolean sorted) {}

  RandomSqlGenerator(long seed) {
    random = new Random(seed);
  }

  private String any(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Picks one of the patterns, and fills in each of its placeholders. */
  private String fill(int depth, String... patterns) {
    return Pattern.compile("\\{(\\w+)}")
        .matcher(any(patterns))
        .replaceAll(
            hole ->
                Matcher.quoteReplacement(
                    switch (hole.group(1)) {
                      case "n" -> number(depth - 1);
                      case "t" -> text(depth - 1);
                      case "d" -> date(depth - 1);
                      case "if" -> condition(depth - 1);
                      case "op" -> any("=", "=", "<", ">", "<=", ">=", "<>", "<=>");
                      case "id" -> given((long) random.nextInt(25));
                      case "new" -> Integer.toString(++lastId);
                      case "int" -> given(random.nextInt(12) - 3L);
                      case "money" ->
                          given(
                              BigDecimal.valueOf(
                                  random.nextInt(200_000) - 50_000, random.nextInt(4)));
                      case "word" ->
                          given(
                              any(
                                  "ada", "Ada", "ADA ", "Adà", "bo", "Bo", "", "it's", "a_b", "50%",
                                  "Zoë", "雪", "b\\c", "12"));
                      case "day" ->
                          given(any("2024-02-29", "2024-03-31", "1999-12-31", "2024-10-27"));
                      case "time" ->
                          given(
                              any(
                                  "2024-02-29 00:00:00",
                                  "2024-03-31 03:30:00.125",
                                  "2024-03-10 02:30:00",
                                  "1999-12-31 23:59:59.9",
                                  "2024-10-27 04:00:00"));
                      default -> throw new IllegalArgumentException(hole.group());
                    }));
  }

  private String given(Object value) {
    if (random.nextBoolean()) {
      parameters.add(value);
      return "?";
    }
    return value instanceof String text
        ? "'" + text.replace("\\", "\\\\").replace("'", any("''", "\\'")) + "'"
        : value.toString();
  }

  /** Returns one of the columns whose table is in scope, or else a value. */
  private String column(String value, String... all) {
    String[] visible =
        Stream.of(all)
            .filter(column -> scope.contains(column.substring(0, 1)))
            .toArray(String[]::new);
    return visible.length == 0 ? fill(0, value) : any(visible);
  }

  private String number(int depth) {
    return depth <= 0
        ? column(
            "{int}",
            "c.id",
            "c.credit",
            "o.id",
            "o.customer",
            "o.qty",
            "o.paid",
            "t.value",
            "t.orders")
        : fill(
            depth,
            "{n}",
            "({n} + {money})",
            "({n} * {n} - {int})",
            "({n} / {n})",
            "({n} % 3)",
            "ABS(-({n}))",
            "ROUND({n}, 1)",
            "FLOOR({n})",
            "COALESCE({n}, 0)",
            "NULLIF({n}, 1)",
            "GREATEST({n}, {int})",
            "CASE WHEN {if} THEN {n} ELSE {int} END",
            "IF({if}, {n}, NULL)",
            "({if})",
            "CHAR_LENGTH({t})",
            "(YEAR({d}) + 0.0)", // MySQL's YEAR is unsigned, with a plan-dependent type.
            "HOUR({d})",
            "DATEDIFF({d}, {day})");
  }

  private String text(int depth) {
    return depth <= 0
        ? column("{word}", "c.name", "c.email", "c.tier", "t.word")
        : fill(
            depth,
            "{t}",
            "UPPER({t})",
            "CONCAT({t}, '-', {n})",
            "SUBSTRING({t}, {int}, 2)",
            "LEFT({t}, 2)",
            "RIGHT({t}, {int})",
            "TRIM({t})",
            "REPLACE({t}, 'a', 'xy')",
            "IFNULL({t}, {word})",
            "CONCAT_WS(',', {t}, {t})");
  }

  private String date(int depth) {
    return depth <= 0
        ? column("DATE({time})", "c.born", "o.placed", "o.seen")
        : fill(
            depth,
            "{d}",
            "DATE({d})",
            "({d} + INTERVAL {int} MONTH)",
            "DATE_SUB({d}, INTERVAL 36 HOUR)");
  }

  private String condition(int depth) {
    return depth <= 0 || random.nextInt(3) > 0
        ? fill(
            depth,
            "{n} {op} {int}",
            "{money} {op} {n}",
            "{n} {op} {n}",
            "{t} {op} {word}",
            "{t} = {t}",
            "{d} {op} {time}",
            "{d} {op} {day}",
            "{n} IN ({id}, {id}, {int})",
            "{n} NOT IN ({id}, NULL)",
            "{t} IN ({word}, {word})",
            "{n} BETWEEN {int} AND {id}",
            "{d} NOT BETWEEN {day} AND {time}",
            "{t} LIKE 'a%'",
            "{t} NOT LIKE '%\\_%'",
            "{t} LIKE '_o'",
            "{n} IS NULL",
            "{t} IS NOT NULL",
            "{n} = '3'")
        : fill(depth, "({if} AND {if})", "({if} OR {if})", "(NOT ({if}))");
  }

  GeneratedStatement query() {
    parameters.clear();
    String from =
        any(
            "customer c",
            "orders o",
            "tag t",
            "customer c JOIN orders o ON o.customer = c.id",
            "orders o LEFT JOIN customer c ON c.id = o.customer",
            "orders o RIGHT JOIN customer c ON c.id = o.customer AND o.qty > 2",
            "tag t JOIN customer c ON c.name = t.word",
            "customer c, orders o, tag t WHERE t.orders = o.id AND o.customer = c.id");
    scope =
        Pattern.compile("\\b\\w{3,} (\\w)\\b(?!\\.)")
            .matcher(from)
            .results()
            .map(alias -> alias.group(1))
            .toList();
    String rest = " FROM " + from + (from.contains("WHERE") ? " AND " : " WHERE ");
    String sql =
        fill(
            random.nextInt(3) + 1,
            "SELECT {n}, {t} AS x, {d}" + rest + "{if}",
            "SELECT *" + rest + "{if}",
            "SELECT *" + rest + "{if} AND {if}",
            "SELECT COUNT(*), COUNT({n}), SUM("
                + number(0).replace("?", "1")
                + "), MIN({n}), MAX({d}), COUNT(DISTINCT {t})"
                + rest
                + "{if}",
            "SELECT COUNT(*) k, MAX({n} + 0)"
                + rest
                + "{if} GROUP BY "
                + scope.get(0)
                + "."
                + Map.of("c", "name", "o", "customer", "t", "word").get(scope.get(0))
                + " HAVING k > 1",
            "SELECT DISTINCT {n}" + rest + "{if}",
            "SELECT {n} a, {d} b" + rest + "{if} ORDER BY a DESC, 2 LIMIT 1, 5",
            "SELECT {n}" + rest + "{if} UNION SELECT value FROM tag",
            "SELECT {n}" + rest + "{n} IN (SELECT qty FROM orders WHERE paid)",
            "SELECT {n}" + rest + "({n}, {n}) IN ((1, {int}), ({int}, 2), (3, NULL))",
            "SELECT {n}" + rest + "({n}, {t}) NOT IN ((1, 'Bo'), ({int}, NULL))",
            "SELECT {n}" + rest + "{t} NOT IN (SELECT word FROM tag WHERE value > {int})",
            "SELECT {n}, (SELECT COUNT(*) FROM orders x WHERE x.customer = "
                + number(0)
                + ")"
                + rest
                + "EXISTS (SELECT 1 FROM tag y WHERE y.value > "
                + number(0)
                + ")",
            "SELECT AVG(v), SUM(DISTINCT v) FROM (SELECT " + number(0) + " v" + rest + "{if}) d");
    return new GeneratedStatement(sql, List.copyOf(parameters), sql.contains("ORDER BY"));
  }

  /**
   * Generates a write. Inserts give explicit keys, because a failed insert uses up a key in InnoDB.
   */
  GeneratedStatement write() {
    parameters.clear();
    String table = any("c", "o", "o", "t");
    scope = List.of(table);
    String sql =
        switch (table) {
          case "c" ->
              fill(
                  2,
                  "INSERT INTO customer VALUES ({id} + 1, CONCAT({word}, {int}), {word}, 'GOLD',"
                      + " {money}, {day}, {word})",
                  "INSERT INTO customer (id, name) VALUES ({new}, {word}), ({new}, NULL)",
                  "UPDATE customer c SET credit = credit * 1.0725, name = UPPER(name), tier = 3"
                      + " WHERE {if}",
                  "UPDATE customer SET email = {word} WHERE id = {id}",
                  "DELETE FROM customer WHERE id = {id}",
                  "INSERT INTO customer (id, email) VALUES ({id} + 1, {word}) ON DUPLICATE KEY"
                      + " UPDATE customer.credit = credit + 1");
          case "o" ->
              fill(
                  2,
                  "INSERT INTO orders VALUES ({id} + 1, {id}, {int}, {money}, {time}, '2024-07-01"
                      + " 12:00:00', TRUE)",
                  "INSERT orders SET id = {new}, customer = {id}, qty = '7', seen = '2024-01-01'",
                  "UPDATE orders AS o SET qty = {int}, paid = qty > 1, placed = seen WHERE {if}"
                      + " ORDER BY id LIMIT 3",
                  "UPDATE orders SET customer = {id} WHERE id = {id}",
                  "DELETE FROM orders WHERE id = {id} AND qty < 4");
          default ->
              fill(
                  2,
                  "INSERT IGNORE INTO tag SELECT 1, {word}, {int} FROM DUAL WHERE FALSE",
                  "INSERT INTO tag VALUES ({id}, {word}, {int})",
                  "REPLACE INTO tag VALUES ({id}, {word}, {int})",
                  "DELETE FROM tag WHERE word = {word} AND value > 3");
        };
    return new GeneratedStatement(sql, List.copyOf(parameters), false);
  }
}
