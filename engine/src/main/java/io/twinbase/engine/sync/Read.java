package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Marks;
import java.time.Instant;

/** A marked record that has been read and has yet to be merged into its entry. */
record Read(Marks.Mark mark, Reading.Found found, Entry entry, Instant at) {}
