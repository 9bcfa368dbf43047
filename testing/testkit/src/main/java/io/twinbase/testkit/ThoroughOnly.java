package io.twinbase.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a long test that runs only with {@code -Dthorough}, which {@code dev/test --all} sets.
 * Every kind of fault must keep at least one case without this annotation.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(ThoroughOnlyExtension.class)
public @interface ThoroughOnly {
  /**
   * Limits the annotation to the cases of a parameterized test that have one of these servers as an
   * argument. The other cases always run.
   */
  SharedTestServers[] on() default {};
}
