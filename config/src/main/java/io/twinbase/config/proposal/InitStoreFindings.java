package io.twinbase.config.proposal;

import io.twinbase.core.schema.TableCatalog;
import java.util.Map;

/**
 * What {@code init} has learnt of two stores.
 *
 * @param store the name of the SQL store, whose tables {@code catalog} describes
 * @param collections by table, a sample of its existing collection
 */
public record InitStoreFindings(
    String store,
    TableCatalog catalog,
    OrmModelNames models,
    Map<String, DocumentSample> collections) {}
