/**
 * Parses {@code twinbase.yaml} and checks it against the stores. Read {@link
 * io.twinbase.config.Config} first. The parsers turn YAML into specs without connecting to a store.
 * The binders, starting with {@link io.twinbase.config.MappingBinder}, then resolve those specs
 * against the real tables.
 */
package io.twinbase.config;
