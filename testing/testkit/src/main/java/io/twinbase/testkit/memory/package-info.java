/**
 * In-memory table and document stores, with change feeds and fault injection. Tests and simulations
 * use them to run the engine without a database server. Read {@link
 * io.twinbase.testkit.memory.MemoryServer} first.
 */
package io.twinbase.testkit.memory;
