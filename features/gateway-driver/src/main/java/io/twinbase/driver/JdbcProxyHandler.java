package io.twinbase.driver;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps one of Avatica's JDBC objects in a dynamic proxy. JDBC has hundreds of methods in a few
 * families, so subclasses dispatch on the method's name.
 */
abstract class JdbcProxyHandler<T> implements InvocationHandler {
  final T proxy;
  final T delegate;

  JdbcProxyHandler(Class<? extends T> jdbcInterface, T delegate) {
    this.delegate = delegate;
    proxy =
        jdbcInterface.cast(
            Proxy.newProxyInstance(
                JdbcProxyHandler.class.getClassLoader(), new Class<?>[] {jdbcInterface}, this));
  }

  /** One intercepted method call. */
  @SuppressWarnings("ArrayRecordComponent") // Reflection passes the arguments as an array.
  record Call(Object target, Method method, @Nullable Object[] arguments) {
    String name() {
      return method.getName();
    }

    <A> A argument(int place, Class<A> type) {
      return type.cast(requireNonNull(arguments[place], "An argument is null"));
    }

    <A> Optional<A> find(Class<A> type) {
      return Stream.of(arguments).filter(type::isInstance).map(type::cast).findFirst();
    }

    /** Passes the call on to Avatica's object. */
    @Nullable Object proceed() throws SQLException {
      try {
        return method.invoke(target, arguments);
      } catch (InvocationTargetException e) {
        throw GatewayErrorException.of(requireNonNull(e.getCause()));
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  abstract @Nullable Object handle(Call call) throws SQLException;

  @Override
  @SuppressWarnings("ReferenceEquality") // A proxy is equal only to itself.
  public final @Nullable Object invoke(
      Object self, Method method, @Nullable Object @Nullable [] arguments) throws SQLException {
    Call call = new Call(delegate, method, arguments == null ? new Object[0] : arguments);
    try {
      return switch (call.name()) {
        case "equals" -> self == call.arguments()[0];
        case "isWrapperFor" -> call.argument(0, Class.class).isInstance(self);
        case "unwrap" -> call.argument(0, Class.class).cast(self);
        default -> handle(call);
      };
    } catch (SQLException | RuntimeException e) {
      throw e instanceof BatchUpdateException batch ? batch : GatewayErrorException.of(e);
    }
  }

  static SQLException unsupported(String what) {
    return new SQLFeatureNotSupportedException(
        "The gateway's driver does not support " + what + ".", "0A000");
  }
}
