package io.twinbase.config.proposal;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import org.jspecify.annotations.Nullable;

/**
 * The choice to embed a table's rows in their parent.
 *
 * @param key the foreign key to that parent
 * @param link present if the table only links the parent to the rows of a third table
 * @param field the field in which existing documents have these rows already
 * @param reason the sentence that explains the choice in the configuration
 */
record EmbedProposal(
    Table table, ForeignKey key, @Nullable LinkTable link, @Nullable String field, String reason) {}
