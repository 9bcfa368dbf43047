package io.twinbase.kernel.runtime;

import static java.util.Objects.requireNonNull;

import io.twinbase.spi.KeyScan;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Transaction;
import io.twinbase.spi.UsesNoConnection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends every call to a store through the {@link TurnTakingWorkerScheduler}, and every call to a
 * transaction, snapshot, scan or barrier that the store returns. A proxy is used because one
 * overlooked call would let two threads share a connection.
 *
 * <p>The store stays locked for as long as one of its transactions or snapshots is open.
 */
final class StoreLockingProxy implements InvocationHandler {
  private final TurnTakingWorkerScheduler scheduler;
  private final String store;
  private final Object target;
  private boolean holdsStoreLock;

  private StoreLockingProxy(TurnTakingWorkerScheduler scheduler, String store, Object target) {
    this.scheduler = scheduler;
    this.store = store;
    this.target = target;
    holdsStoreLock = keepsStoreLocked(target);
    if (holdsStoreLock) {
      scheduler.lockStore(store);
    }
  }

  /** The proxy has all of the target's public interfaces, since those are its capabilities. */
  static Object wrap(TurnTakingWorkerScheduler scheduler, String store, Object target) {
    Class<?>[] interfaces =
        interfacesOf(target.getClass())
            .filter(type -> Modifier.isPublic(type.getModifiers()) && !type.isSealed())
            .distinct()
            .toArray(Class<?>[]::new);
    return Proxy.newProxyInstance(
        target.getClass().getClassLoader(),
        interfaces,
        new StoreLockingProxy(scheduler, store, target));
  }

  private static boolean keepsStoreLocked(Object target) {
    return target instanceof Transaction
        || target instanceof TableStore.Snapshot
        || target instanceof SnapshotCapableStore.HeldSnapshot;
  }

  private static Stream<Class<?>> interfacesOf(Class<?> type) {
    return Stream.<Class<?>>concat(
            Stream.of(type.getInterfaces()), Stream.ofNullable(type.getSuperclass()))
        .flatMap(
            parent ->
                parent.isInterface()
                    ? Stream.concat(Stream.of(parent), interfacesOf(parent))
                    : interfacesOf(parent));
  }

  @Override
  public @Nullable Object invoke(
      Object proxy, Method method, @Nullable Object @Nullable [] arguments) {
    if (method.getDeclaringClass() == Object.class
        || method.isAnnotationPresent(UsesNoConnection.class)) {
      return invokeTarget(method, arguments);
    }
    if (method.getName().equals("close")) {
      close(() -> invokeTarget(method, null));
      return null;
    }
    return scheduler
        .withStoreLocked(
            store,
            () ->
                scheduler
                    .call(store, () -> Optional.ofNullable(invokeTarget(method, arguments)))
                    .map(this::wrapResult))
        .orElse(null);
  }

  private Object wrapResult(Object result) {
    boolean usesConnection =
        keepsStoreLocked(result) || result instanceof KeyScan || result instanceof BooleanSupplier;
    return usesConnection ? wrap(scheduler, store, result) : result;
  }

  private void close(Runnable closing) {
    try {
      scheduler.close(store, closing);
    } finally {
      if (holdsStoreLock) {
        holdsStoreLock = false;
        scheduler.unlockStore(store);
      }
    }
  }

  private @Nullable Object invokeTarget(Method method, @Nullable Object @Nullable [] arguments) {
    try {
      return method.invoke(
          target,
          arguments == null
              ? new Object[0]
              : Stream.of(arguments).map(StoreLockingProxy::unwrap).toArray());
    } catch (InvocationTargetException e) {
      throw Scheduler.Task.unchecked(requireNonNull(e.getCause()));
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A store that is handed one of its own transactions expects its own class. */
  private static @Nullable Object unwrap(@Nullable Object argument) {
    return argument != null
            && Proxy.isProxyClass(argument.getClass())
            && Proxy.getInvocationHandler(argument) instanceof StoreLockingProxy interceptor
        ? interceptor.target
        : argument;
  }
}
