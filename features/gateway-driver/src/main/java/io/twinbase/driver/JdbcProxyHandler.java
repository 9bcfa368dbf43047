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
 * Stands in for one of Avatica's objects. JDBC's methods come by the hundred, in families, so a
 * subclass takes them by their names.
 */
abstract class JdbcProxyHandler<T> implements InvocationHandler {
  final T proxy;
  final T delegate;

  JdbcProxyHandler(Class<? extends T> face, T delegate) {
    this.delegate = delegate;
    proxy =
        face.cast(
            Proxy.newProxyInstance(
                JdbcProxyHandler.class.getClassLoader(), new Class<?>[] {face}, this));
  }

  /** One call. */
  @SuppressWarnings("ArrayRecordComponent") // As reflection has them.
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

    /** Leaves it to Avatica. */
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
  @SuppressWarnings("ReferenceEquality") // Each stands for itself.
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
