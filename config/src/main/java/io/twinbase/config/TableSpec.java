package io.twinbase.config;

import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.RowOperation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a mapping or an embed has for one table.
 *
 * @param rest what becomes of the columns that {@code fields} does not name
 * @param naming the mapping's naming style, which also applies to its embeds
 */
public record TableSpec(
    List<FieldSpec> fields,
    UnlistedColumns rest,
    List<LocatedConfigText> excluded,
    List<EmbedSpec> embeds,
    Rows rows,
    Merging merging,
    Config.@Nullable PlaceSpec journal,
    NamingStyle naming,
    List<Map.Entry<LocatedConfigText, ConfigLiteral>> onInsert) {
  static final TableSpec BARE =
      new TableSpec(
          List.of(),
          UnlistedColumns.LEFT_OUT,
          List.of(),
          List.of(),
          Rows.ALL,
          Merging.NONE,
          null,
          NamingStyle.AS_IS,
          List.of());

  /** What {@code others} says, or what follows from its absence. */
  public enum UnlistedColumns {
    MAPPED,
    LEFT_OUT,
    /** There is a {@code fields} and no {@code others}, which may be an oversight. */
    LEFT_OUT_BY_DEFAULT
  }

  /** Whether the columns that {@code fields} leaves out are mapped under their own names. */
  public boolean others() {
    return rest == UnlistedColumns.MAPPED;
  }

  /** The settings that select the rows, identify them, and restrict the operations on them. */
  public record Rows(
      List<LocatedConfigText> key,
      List<Map.Entry<LocatedConfigText, ConfigLiteral>> match,
      @Nullable SoftDeleteSpec softDelete,
      @Nullable LocatedConfigText where,
      @Nullable Allowed allowed) {
    static final Rows ALL = new Rows(List.of(), List.of(), null, null, null);

    Rows allowing(@Nullable Allowed other) {
      return new Rows(key, match, softDelete, where, other);
    }
  }

  /** A {@code soft_delete}, with the value of a deleted row if that is not the usual one. */
  public record SoftDeleteSpec(
      LocatedConfigText column, @Nullable ConfigLiteral deleted, @Nullable ConfigLiteral live) {}

  /** The operations that {@code allow} lists. */
  public record Allowed(LocatedConfigText at, Set<RowOperation> operations) {}

  /**
   * The settings for merging edits. An embed without {@code conflicts} inherits its parent's rule.
   */
  public record Merging(
      @Nullable ConflictRule conflicts,
      List<Map.Entry<LocatedConfigText, ConflictRule>> fields,
      List<List<LocatedConfigText>> together,
      @Nullable LocatedConfigText editedAt,
      List<LocatedConfigText> version) {
    static final Merging NONE = new Merging(null, List.of(), List.of(), null, List.of());
  }

  TableSpec withFields(List<FieldSpec> some, boolean others) {
    return new TableSpec(
        some,
        others ? UnlistedColumns.MAPPED : UnlistedColumns.LEFT_OUT,
        excluded,
        embeds,
        rows,
        merging,
        journal,
        naming,
        onInsert);
  }

  TableSpec with(Rows other) {
    return new TableSpec(fields, rest, excluded, embeds, other, merging, journal, naming, onInsert);
  }

  /** The embedded tables, at any depth. */
  public Stream<String> tables() {
    return embeds.stream()
        .flatMap(
            embed ->
                Stream.of(
                        Stream.ofNullable(embed.through()).map(link -> link.table().text()),
                        Stream.of(embed.table().text()),
                        embed.tableSpec().tables())
                    .flatMap(names -> names));
  }

  /** A {@code journal}, and the names of the nodes that lead to its table. */
  public record JournalSpec(List<String> path, Config.PlaceSpec place) {}

  /** Returns this table's journal, and the journals of its embeds at any depth. */
  public Stream<JournalSpec> journals() {
    return Stream.concat(
        Stream.ofNullable(journal).map(place -> new JournalSpec(List.of(), place)),
        embeds.stream()
            .flatMap(
                embed ->
                    embed
                        .tableSpec()
                        .journals()
                        .map(
                            inner ->
                                new JournalSpec(
                                    Stream.concat(
                                            Stream.of(embed.nodeName()), inner.path().stream())
                                        .toList(),
                                    inner.place()))));
  }
}
