package io.twinbase.testkit;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Skips the tests and cases that {@link ThoroughOnly} marks, unless the run is thorough. */
final class ThoroughOnlyExtension implements ExecutionCondition, InvocationInterceptor {
  private static final String REASON = "This test runs only with dev/test --all or -Dthorough.";

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    return isThorough(context) || !servers(context).isEmpty()
        ? ConditionEvaluationResult.enabled(null)
        : ConditionEvaluationResult.disabled(REASON);
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<@Nullable Void> invocation,
      ReflectiveInvocationContext<Method> call,
      ExtensionContext context)
      throws Throwable {
    assumeTrue(
        isThorough(context) || Collections.disjoint(call.getArguments(), servers(context)), REASON);
    invocation.proceed();
  }

  private static boolean isThorough(ExtensionContext context) {
    return context.getConfigurationParameter("thorough", Boolean::valueOf).orElse(false);
  }

  private static List<SharedTestServers> servers(ExtensionContext context) {
    return List.of(context.getRequiredTestMethod().getAnnotation(ThoroughOnly.class).on());
  }
}
