package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.stream.Stream;

/**
 * Takes a document whose unmapped fields a write removes into the conflict log. It travels in the
 * write's landing, as a surprise about the whole record, which no store can spring.
 */
public final class Salvage {
  private Salvage() {}

  /** {@code document} is as it was before the write. */
  public static Landing with(Landing landing, Value.Struct document) {
    Landing.Surprise kept =
        new Landing.Surprise(
            Field.RECORD, Content.of(RowPath.ROOT, new Row(document.fields())), false);
    return landing.withSurprises(
        Stream.concat(landing.surprises().stream(), Stream.of(kept)).toList());
  }

  static Landing without(Landing landing) {
    return landing.surprises().isEmpty()
        ? landing
        : landing.withSurprises(
            landing.surprises().stream().filter(surprise -> !isKept(surprise)).toList());
  }

  static List<Conflict> of(Landing landing, Conflict.Kind kind, Side documents) {
    Conflict.Version none = new Conflict.Version(Content.ABSENT, Debt.UNKNOWN);
    return landing.surprises().stream()
        .filter(Salvage::isKept)
        .map(
            kept ->
                new Conflict(
                    kind,
                    Field.RECORD,
                    documents.other(),
                    Sides.of(documents, new Conflict.Version(kept.held(), Debt.UNKNOWN), none)))
        .toList();
  }

  private static boolean isKept(Landing.Surprise surprise) {
    return surprise.field().equals(Field.RECORD);
  }
}
