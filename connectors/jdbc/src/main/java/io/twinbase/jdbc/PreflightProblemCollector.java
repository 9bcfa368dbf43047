package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Collects the problems that a preflight check finds. Problems with the same fix are reported once,
 * however many tables they concern.
 */
public final class PreflightProblemCollector {
  private final Map<String, Problem> byFix = new LinkedHashMap<>();

  public void add(Problem problem) {
    byFix.putIfAbsent(problem.fix(), problem);
  }

  public void attempt(Runnable test) {
    try {
      test.run();
    } catch (Problem problem) {
      add(problem);
    }
  }

  public List<Problem> list() {
    return List.copyOf(byFix.values());
  }
}
