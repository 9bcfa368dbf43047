package io.twinbase.engine.report;

import static java.util.Objects.requireNonNull;

import io.twinbase.config.Word;
import io.twinbase.core.Problem;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Trash;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the trash for people. It needs no store, and shows the items of removed mappings too. */
public final class TrashReports {
  private final Trash trash;
  private final Map<String, Mappings.State> byName;
  private final Map<Integer, Mappings.State> byId;

  /** The items of one mapping, or with null of all, that were deleted at or after a time. */
  public record Filter(@Nullable String mapping, Instant since) {
    public static final Filter ALL = new Filter(null, Instant.EPOCH);
  }

  public TrashReports(Ledger ledger) {
    trash = ledger.trash();
    byName = ledger.mappings().all();
    byId = byName.values().stream().collect(Collectors.toMap(Mappings.State::id, state -> state));
  }

  /** Newest first. Throws a {@link Problem} for a mapping that the ledger does not know. */
  public Page<TrashReport> page(Filter filter, Page.Range range) {
    String mapping = filter.mapping();
    Trash.Filter inLedger =
        new Trash.Filter(mapping == null ? null : idOf(mapping), filter.since());
    return new Page<>(
        trash.page(inLedger, range.offset(), range.limit()).stream().map(this::report).toList(),
        trash.count(inLedger));
  }

  private int idOf(String mapping) {
    Mappings.State state = byName.get(mapping);
    if (state == null) {
      throw Problem.setup(
          "The ledger has no mapping '" + mapping + "'.",
          Word.suggestion(mapping, byName.keySet()));
    }
    return state.id();
  }

  /** Throws a {@link Problem} if there is no such item. */
  public TrashReport require(long id) {
    return trash.get(id).map(this::report).orElseThrow(() -> Trash.noSuchItem(id));
  }

  public Optional<TrashReport.Whole> get(long id) {
    return trash
        .get(id)
        .flatMap(
            item ->
                trash
                    .content(id)
                    .map(deleted -> new TrashReport.Whole(report(item), parts(deleted))));
  }

  private TrashReport report(Trash.Item item) {
    Mappings.State state = requireNonNull(byId.get(item.mapping()));
    return new TrashReport(
        item.id(),
        state.name(),
        Shown.key(state.layout().key(), item.key()),
        item.store(),
        item.deletedAt(),
        item.label(),
        item.restoring());
  }

  /** A soft delete has no originals, because its rows are still in their tables. */
  private static List<TrashReport.Part> parts(DeletedRecord deleted) {
    List<TrashReport.Part> parts = new ArrayList<>();
    Map<RowPath, Row> own =
        deleted.originals().isEmpty() ? deleted.content().rows() : deleted.originals();
    own.forEach(
        (path, row) ->
            parts.add(
                new TrashReport.Part(
                    TrashReport.Kind.DELETED,
                    path.isRoot()
                        ? deleted.places().get(deleted.side()).dataset()
                        : path.toString(),
                    new Value.Struct(row.values()))));
    for (DeletedRecord.CascadedRow row : deleted.cascaded()) {
      parts.add(
          new TrashReport.Part(
              row.reset() ? TrashReport.Kind.RESET : TrashReport.Kind.CASCADED,
              row.link().table(),
              new Value.Struct(row.values().values())));
    }
    return parts;
  }
}
