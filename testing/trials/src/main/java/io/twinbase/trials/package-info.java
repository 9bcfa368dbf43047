/**
 * Runs the SQL Server and Couchbase example with the real {@code twinbase} command, on real servers
 * or on test doubles. Read {@link io.twinbase.trials.CardsStory} first.
 */
package io.twinbase.trials;
