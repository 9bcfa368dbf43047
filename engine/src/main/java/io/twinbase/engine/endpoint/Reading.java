package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.DocumentSurvey;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.StrippedFields;
import io.twinbase.core.record.Content;
import io.twinbase.engine.ledger.Flaws;
import io.twinbase.engine.ledger.Links;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an endpoint found under a key. */
public sealed interface Reading {
  /**
   * A record, or its absence.
   *
   * @param modifiedAt when it last changed, if the store keeps that
   * @param survey what a document shows beside its content
   * @param outside whether its row is outside the mapping's filter
   * @param unmapped the fields of a document that the mapping does not name
   * @param departed whether it is absent by its row's own word, as after a soft delete
   * @param flaws its values that do not convert
   * @param locator tells how the store's change feed names its embedded rows
   */
  record Found(
      Content content,
      Set<Links.Link> links,
      @Nullable Instant modifiedAt,
      DocumentSurvey survey,
      Set<String> unmapped,
      boolean outside,
      boolean departed,
      List<Flaws.Flaw> flaws,
      RowLocator locator)
      implements Reading {
    public static final Found ABSENT =
        new Found(
            Content.ABSENT,
            Set.of(),
            null,
            DocumentSurvey.NONE,
            Set.of(),
            false,
            false,
            List.of(),
            RowLocator.NONE);

    /** The elements of this document that have lost their keys since the last read. */
    public StrippedFields stripped(Mapping mapping, Entry entry) {
      return new StrippedFields(mapping, entry, content, survey.strippedRows());
    }
  }

  /** Something that cannot be read as a record, and must not be taken for a delete. */
  record Unreadable(String reason) implements Reading {}
}
