package io.twinbase.engine.report;

import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An item of the trash.
 *
 * @param store the store from which Twinbase deleted it
 * @param elements the removed elements, such as {@code lines[7]}; empty if the whole record went
 * @param restoring whether a restore of it has yet to be written, as when it is parked
 * @param refusal why a store refuses that write; null if no store has refused it
 */
public record TrashReport(
    long id,
    String mapping,
    Value key,
    String store,
    Instant deletedAt,
    String elements,
    boolean restoring,
    @Nullable String refusal) {

  /**
   * A row, a document or an element, as it was before the delete.
   *
   * @param place its path in the record, or for a cascaded row its table
   */
  public record Part(Kind kind, String place, Value values) {}

  /** How a part was lost. */
  public enum Kind {
    /** Twinbase deleted it. */
    DELETED,
    /** A foreign key deleted it. */
    CASCADED,
    /** A foreign key set its pointer to NULL or to its default. */
    RESET
  }

  /** An item with all that it holds. */
  public record Whole(TrashReport item, List<Part> parts) {}

  public Value toJson() {
    return json().done();
  }

  private JsonObjectBuilder json() {
    return JsonObjectBuilder.object()
        .with("id", id)
        .with("mapping", mapping)
        .with("key", key)
        .with("store", store)
        .with("deleted_at", deletedAt)
        .with("elements", elements.isEmpty() ? null : elements)
        .with("restoring", restoring)
        .with("refusal", refusal);
  }

  public static Value toJson(Whole whole) {
    return whole
        .item()
        .json()
        .with(
            "parts",
            JsonObjectBuilder.array(
                whole.parts(),
                part ->
                    JsonObjectBuilder.object()
                        .with("kind", part.kind())
                        .with("place", part.place())
                        .with("values", part.values())
                        .done()))
        .done();
  }
}
