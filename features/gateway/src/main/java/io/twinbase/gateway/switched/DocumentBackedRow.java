package io.twinbase.gateway.switched;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.value.CalciteValueWrapper;
import org.jspecify.annotations.Nullable;

/**
 * A row of a switched table, with the document that it was read from. The document is null for a
 * row that the transaction has not yet committed.
 */
record DocumentBackedRow(Key key, Value.@Nullable Struct document, Row row)
    implements CalciteValueWrapper.Origin {}
