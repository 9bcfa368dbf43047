/**
 * Prepares a configuration to run: binds its mappings to the stores, checks them, creates missing
 * tables, and updates the ledger when a mapping or a table has changed. Start at {@link
 * io.twinbase.engine.plan.ValidatedMappingSet}, which holds the bound mappings. {@link
 * io.twinbase.engine.plan.MappingRegistrar} then records them in the ledger.
 */
package io.twinbase.engine.plan;
