package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.jdbc.ForeignKeyColumn;
import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the foreign keys of the database's tables. */
record MysqlForeignKeyReader(SqlConnection sql) {
  private static final String COLUMNS =
      """
      SELECT k.constraint_name, k.table_name, k.column_name, %3$s,
        k.referenced_column_name, coalesce(r.delete_rule, ''), coalesce(r.update_rule, '')
      FROM information_schema.key_column_usage k
      LEFT JOIN (SELECT * FROM information_schema.referential_constraints
          WHERE constraint_schema = DATABASE() AND %1$s = ?) r
        ON r.constraint_name = k.constraint_name AND r.table_name = k.table_name
      WHERE k.table_schema = DATABASE() AND k.referenced_table_schema %2$s DATABASE() AND k.%1$s = ?
      ORDER BY k.table_name, k.constraint_name, k.ordinal_position\
      """;
  private static final String NO_ACTION = "NO ACTION";
  private static final String RULES =
      " FOREIGN KEY .*?\\)(?: ON DELETE ([A-Z ]+?))?(?: ON UPDATE ([A-Z ]+))?,?\n";

  /** The foreign keys from a table to tables of the same database. */
  List<ForeignKey> from(String table) {
    return read("table_name", "=", "k.referenced_table_name", table);
  }

  List<ForeignKey> to(String table) {
    return read("referenced_table_name", "=", "k.referenced_table_name", table);
  }

  /** The foreign keys from a table to other databases. Each parent is named with its database. */
  List<ForeignKey> toOtherDatabases(String table) {
    return read(
        "table_name",
        "<>",
        "CONCAT(k.referenced_table_schema, '.', k.referenced_table_name)",
        table);
  }

  private List<ForeignKey> read(String end, String comparison, String parent, String table) {
    String query = COLUMNS.replace("%1$s", end).replace("%2$s", comparison).replace("%3$s", parent);
    return ForeignKeyColumn.gather(
        sql.query(query, List.of(table, table), ForeignKeyColumn::read).stream()
            .map(column -> column.onDelete().isEmpty() ? withRules(column) : column)
            .map(column -> hasNoRules(column) ? column.withRules(NO_ACTION, NO_ACTION) : column)
            .toList());
  }

  /**
   * Whether a foreign key may have been declared without rules, which MariaDB reports as RESTRICT
   * for both delete and update.
   */
  private boolean hasNoRules(ForeignKeyColumn column) {
    return column.onDelete().equals("RESTRICT")
        && column.onUpdate().equals("RESTRICT")
        && MysqlStore.isMariaDb(sql);
  }

  /**
   * Reads a foreign key's rules from {@code SHOW CREATE TABLE}. MariaDB hides the rules in {@code
   * information_schema} from a user who may only select, but shows that user the table's
   * definition.
   */
  private ForeignKeyColumn withRules(ForeignKeyColumn column) {
    String definition =
        sql.query("SHOW CREATE TABLE " + quote(column.table()), row -> row.getString(2)).get(0);
    Matcher rules =
        Pattern.compile(Pattern.quote("CONSTRAINT " + quote(column.constraint())) + RULES)
            .matcher(definition);
    boolean found = rules.find();
    // If the rules are not found, assume CASCADE. Wrongly expecting a cascade costs only a read.
    IntFunction<String> rule =
        group -> found ? requireNonNullElse(rules.group(group), "RESTRICT") : "CASCADE";
    return column.withRules(rule.apply(1), rule.apply(2));
  }

  private static String quote(String name) {
    return "`" + name.replace("`", "``") + "`";
  }
}
