package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import java.util.List;

/** What a sync asks of a store. A written table may not have been created yet. */
public record Usage(List<Dataset> watched, List<Dataset> written) {}
