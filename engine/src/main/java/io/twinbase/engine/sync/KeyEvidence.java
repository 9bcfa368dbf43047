package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Replacement;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.DocumentStore;
import java.util.regex.Pattern;

/**
 * What shows, apart from its values, whether a record that was deleted and inserted is a new one.
 */
final class KeyEvidence {
  /** An ObjectId as applications write it in a column or a field of text. */
  private static final Pattern HEX_ID = Pattern.compile("\\p{XDigit}{24}");

  private KeyEvidence() {}

  static Sighting.Identity of(Lane lane, Read read) {
    Entry entry = read.entry();
    boolean wasDeleted =
        entry.seen(lane.side()).exists()
            ? read.mark().hasDeletes()
            : entry.seen(lane.side().other()).exists();
    // The id of a document says nothing about a row that has taken the key of that document's row.
    if (!wasDeleted || !read.found().content().exists() || !lane.opposite().holdsRows()) {
      return Sighting.Identity.BY_VALUES;
    } else if (hasReplacedParent(lane, read)) {
      return Sighting.Identity.NEW;
    }
    return isNeverReused(lane, read.mark().key())
        ? Sighting.Identity.SAME
        : Sighting.Identity.BY_VALUES;
  }

  /** Even with the same values it now has another parent, and its old row goes with the old one. */
  private static boolean hasReplacedParent(Lane lane, Read read) {
    return lane.route().parents().stream()
        .anyMatch(
            parent ->
                parent
                    .entriesNamedBy(lane, read.mark().key(), read.found().content())
                    .anyMatch(
                        entry -> Replacement.isPending(entry, parent.beside(lane).side().other())));
  }

  /** An ObjectId or a UUID is generated for one record, and no application gives it to another. */
  private static boolean isNeverReused(Lane lane, Key id) {
    if (id.parts().size() != 1) {
      return false;
    }
    Value value = id.parts().get(0);
    String text = Values.text(value);
    return Values.isUuid(text)
        || HEX_ID.matcher(text).matches()
        || (lane.endpoint().store() instanceof DocumentStore documents
            && documents.spelling().isGeneratedId(value));
  }
}
