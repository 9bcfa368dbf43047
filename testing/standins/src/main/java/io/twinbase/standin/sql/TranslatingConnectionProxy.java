package io.twinbase.standin.sql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Wraps an H2 connection so that its statements and errors pass through a {@link
 * H2DialectTranslator}.
 */
final class TranslatingConnectionProxy {
  private final Connection h2;
  private final H2DialectTranslator translator;

  private interface Call {
    @Nullable Object handle(Method method, Object[] arguments) throws SQLException;
  }

  private TranslatingConnectionProxy(Connection h2, H2DialectTranslator translator) {
    this.h2 = h2;
    this.translator = translator;
  }

  static Connection connection(Connection h2, H2DialectTranslator translator) {
    return proxy(Connection.class, new TranslatingConnectionProxy(h2, translator)::onConnection);
  }

  private static <T> T proxy(Class<T> type, Call call) {
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            TranslatingConnectionProxy.class.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) ->
                call.handle(method, requireNonNullElse(arguments, new Object[0]))));
  }

  private @Nullable Object onConnection(Method method, Object[] arguments) throws SQLException {
    switch (method.getName()) {
      case "prepareStatement" -> {
        List<String> statements = translator.translate((String) arguments[0]);
        run(statements.subList(0, statements.size() - 1));
        arguments[0] = statements.get(statements.size() - 1);
        Object prepared = requireNonNull(pass(h2, method, arguments));
        return proxy(PreparedStatement.class, (called, given) -> pass(prepared, called, given));
      }
      case "createStatement" -> {
        List<String> batch = new ArrayList<>();
        return proxy(Statement.class, (called, given) -> onStatement(called, given, batch));
      }
      case "abort" -> {
        h2.close();
        return null;
      }
      default -> {
        Object result = pass(h2, method, arguments);
        if (method.getName().matches("commit|rollback")) {
          run(translator.afterTransaction());
        }
        return result;
      }
    }
  }

  private @Nullable Object onStatement(Method method, Object[] arguments, List<String> batch)
      throws SQLException {
    switch (method.getName()) {
      case "execute" -> {
        run(translator.translate((String) arguments[0]));
        return false;
      }
      case "addBatch" -> batch.add((String) arguments[0]);
      case "executeBatch" -> {
        for (String statement : batch) {
          run(translator.translate(statement));
        }
        return new int[batch.size()];
      }
      case "close" -> batch.clear();
      default -> throw new SQLFeatureNotSupportedException(method.getName());
    }
    return null;
  }

  private void run(List<String> statements) throws SQLException {
    try {
      for (String statement : statements) {
        TestDoubleJdbcQueries.run(h2, statement);
      }
    } catch (SQLException e) {
      throw translator.error(e);
    }
  }

  private @Nullable Object pass(Object target, Method method, Object[] arguments)
      throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw e.getCause() instanceof SQLException fault
          ? translator.error(fault)
          : new SQLException(e);
    }
  }
}
