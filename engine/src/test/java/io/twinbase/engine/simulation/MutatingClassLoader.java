package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.method.MethodDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.dynamic.DynamicType;
import net.bytebuddy.implementation.MethodDelegation;
import net.bytebuddy.implementation.bind.annotation.AllArguments;
import net.bytebuddy.implementation.bind.annotation.Origin;
import net.bytebuddy.implementation.bind.annotation.RuntimeType;
import net.bytebuddy.implementation.bind.annotation.SuperCall;
import net.bytebuddy.implementation.bind.annotation.This;
import net.bytebuddy.matcher.ElementMatcher;
import net.bytebuddy.matcher.ElementMatchers;

/**
 * Loads a second copy of Twinbase's classes, in which chosen methods pass through an {@link
 * Interceptor}. So a test can break the engine, and the engine needs no switch for that.
 */
public final class MutatingClassLoader extends ClassLoader {
  private static final ThreadLocal<Interceptor> INTERCEPTOR =
      ThreadLocal.withInitial(() -> Call::proceed);

  private final Map<String, byte[]> mutated = new HashMap<>();

  /** A method, by its class, its name and the type of its first parameter. */
  record Target(Class<?> type, String method, Class<?> firstParameter) {}

  /** A call of a target, which may also proceed later or not at all. */
  record Call(String method, Object receiver, List<Object> arguments, Supplier<Object> original) {
    Object proceed() {
      return original.get();
    }
  }

  interface Interceptor {
    Object intercept(Call call);
  }

  MutatingClassLoader(List<Target> targets) {
    super(MutatingClassLoader.class.getClassLoader());
    targets.stream().collect(Collectors.groupingBy(Target::type)).forEach(this::mutate);
  }

  private void mutate(Class<?> type, List<Target> targets) {
    DynamicType.Builder<?> builder = new ByteBuddy().rebase(type);
    for (Target target : targets) {
      ElementMatcher<MethodDescription> matcher =
          ElementMatchers.<MethodDescription>named(target.method())
              .and(ElementMatchers.takesArgument(0, target.firstParameter()));
      assertThat(TypeDescription.ForLoadedType.of(type).getDeclaredMethods().filter(matcher))
          .as(
              "%s. If the method has moved, point the mutation at the method that now keeps the"
                  + " rule",
              target)
          .hasSize(1);
      builder =
          builder
              .method(matcher)
              .intercept(
                  MethodDelegation.withDefaultConfiguration()
                      .filter(ElementMatchers.named("dispatch"))
                      .to(MutatingClassLoader.class));
    }
    builder
        .make()
        .getAllTypes()
        .forEach((description, bytes) -> mutated.put(description.getName(), bytes));
  }

  /** Applies to the calling thread, and must be called on the copy of this class in the loader. */
  static void interceptWith(Interceptor interceptor) {
    INTERCEPTOR.set(interceptor);
  }

  /** Stands in for the body of each target. */
  @RuntimeType
  public static Object dispatch(
      @Origin Method method,
      @This(optional = true) Object receiver,
      @AllArguments Object[] arguments,
      @SuperCall Callable<Object> original) {
    return INTERCEPTOR
        .get()
        .intercept(
            new Call(
                method.getName(),
                receiver,
                Arrays.asList(arguments),
                () -> {
                  try {
                    return original.call();
                  } catch (RuntimeException e) {
                    throw e;
                  } catch (Exception e) {
                    throw new IllegalStateException(e);
                  }
                }));
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith("io.twinbase.")) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    byte[] bytes = mutated.containsKey(name) ? mutated.get(name) : originalBytes(name);
    return defineClass(name, bytes, 0, bytes.length);
  }

  private byte[] originalBytes(String name) throws ClassNotFoundException {
    try {
      return ClassFileLocator.ForClassLoader.of(getParent()).locate(name).resolve();
    } catch (IOException | IllegalStateException e) {
      throw new ClassNotFoundException(name, e);
    }
  }
}
