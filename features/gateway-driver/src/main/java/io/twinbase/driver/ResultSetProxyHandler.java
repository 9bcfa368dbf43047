package io.twinbase.driver;

import static java.util.Objects.requireNonNullElse;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.Calendar;
import org.jspecify.annotations.Nullable;

/** Values travel as numbers, text and bytes, and become what is asked for here. */
final class ResultSetProxyHandler extends JdbcProxyHandler<ResultSet> {
  private final @Nullable Statement statement;
  private final long mostRows;
  private final ResultSetMetaData columns;

  /** With 0, {@code mostRows} is no limit. */
  ResultSetProxyHandler(ResultSet under, @Nullable Statement statement, long mostRows)
      throws SQLException {
    super(ResultSet.class, under);
    this.statement = statement;
    this.mostRows = mostRows;
    columns = under.getMetaData();
  }

  @Override
  @Nullable Object handle(Call call) throws SQLException {
    if (call.name().startsWith("get") && call.arguments().length > 0) {
      int column =
          call.arguments()[0] instanceof String label
              ? delegate.findColumn(label)
              : call.argument(0, Integer.class);
      Class<?> asked =
          call.method().getReturnType() != Object.class
              ? call.method().getReturnType()
              : call.find(Class.class).<Class<?>>map(type -> type).orElse(Object.class);
      return JdbcValueConverter.fromWire(
          valueAt(column),
          asked == Object.class
              ? JdbcValueConverter.classOf(columns.getColumnClassName(column))
              : asked,
          call.find(Calendar.class));
    }
    return switch (call.name()) {
      case "next" -> (mostRows == 0 || delegate.getRow() < mostRows) && delegate.next();
      case "getStatement" -> statement;
      case "getMetaData" -> new ResultSetMetaDataProxyHandler(columns).proxy;
      default -> call.proceed();
    };
  }

  /** Avatica's getObject takes an unsigned number for NULL if the value before it was. */
  private @Nullable Object valueAt(int column) throws SQLException {
    if (columns.getColumnType(column) != Types.BIGINT) {
      return delegate.getObject(column);
    }
    long number = delegate.getLong(column);
    return delegate.wasNull() ? null : number;
  }

  /** A column's type is that of its class, and not of the form in which it travels. */
  private static final class ResultSetMetaDataProxyHandler
      extends JdbcProxyHandler<ResultSetMetaData> {
    ResultSetMetaDataProxyHandler(ResultSetMetaData under) {
      super(ResultSetMetaData.class, under);
    }

    @Override
    @Nullable Object handle(Call call) throws SQLException {
      return call.name().equals("getColumnType")
          ? JdbcValueConverter.typeOf(delegate.getColumnClassName(call.argument(0, Integer.class)))
          // The protocol makes null of empty text.
          : call.method().getReturnType() == String.class
              ? requireNonNullElse(call.proceed(), "")
              : call.proceed();
    }
  }
}
