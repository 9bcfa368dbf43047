package io.twinbase.core.mapping;

/**
 * The counter that applications use for optimistic locking in a mapping's documents, or in its
 * second table. The counter is never replicated. Twinbase increments it as another application
 * would.
 *
 * @param declared whether the configuration names the counter, which then counts every edit. An
 *     undeclared counter is Mongoose's, which guards only arrays
 */
public record VersionField(String name, boolean declared) {
  public static final VersionField MONGOOSE = new VersionField("__v", false);
}
