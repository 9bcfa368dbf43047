/**
 * Translates a legacy {@code mappings.json} into Twinbase mappings, for the {@code import} command.
 * Read {@link io.twinbase.config.legacy.LegacyMappingImport} first.
 */
package io.twinbase.config.legacy;
