package io.twinbase.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.math.BigDecimal;
import java.util.List;

/** Creates values, columns and tables for tests with little code. */
public final class TestValues {
  private TestValues() {}

  /** Parses JSON that has single quotes in place of double quotes. */
  public static Value.Struct json(String text) {
    return (Value.Struct) Json.parse(text.replace('\'', '"').getBytes(UTF_8));
  }

  public static Row row(String json) {
    return new Row(json(json).fields());
  }

  public static Value text(String text) {
    return new Value.Text(text);
  }

  public static Value decimal(String number) {
    return new Value.Decimal(new BigDecimal(number));
  }

  public static Column integer(String name) {
    return new Column(name, ColumnType.Whole.signed(32));
  }

  public static Column varchar(String name) {
    return new Column(name, new ColumnType.Characters(40));
  }

  /** Returns a table whose key is its first column. */
  public static Table table(String name, List<ForeignKey> foreignKeys, Column... columns) {
    return new Table(name, List.of(columns), List.of(columns[0].name()), List.of(), foreignKeys);
  }

  /** Returns a foreign key to a parent's {@code id}, without cascades. */
  public static ForeignKey foreignKey(String table, String column, String parent) {
    return new ForeignKey(
        table,
        List.of(column),
        parent,
        List.of("id"),
        ForeignKey.Action.REFUSE,
        ForeignKey.Action.REFUSE);
  }
}
