package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Mask;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Carries an entry over to a changed mapping, so that the change is never read as edits. */
public final class Reshaping {
  /**
   * Stands for a document's copy of a derived field that is still in its old form, and is no edit.
   */
  static final Value UNREAD = new Value.Pending("respelled", 0);

  private Reshaping() {}

  /** How a field's place in the documents has changed. */
  public enum Move {
    NONE,
    RENAMED,
    RESPELLED
  }

  /** How a mapping differs from the one under which its entries were stored. */
  public interface Changes {
    Move moveOf(Field field);

    /** Whether the field's column had been dropped on a side. */
    boolean hasReturned(Side side, Field field);

    /** The newly mapped column that now fills this one's place in the documents. */
    Optional<String> heirOf(Field field);
  }

  /**
   * Forgets what is no longer mapped. Added fields need nothing: a rescan finds them on the side
   * that has them.
   */
  public static Outcome reshape(Mapping mapping, Entry stored, Changes changes) {
    Entry entry = withTargetHidden(mapping, withHeirs(stored, changes));
    Side documents = mapping.columnSide().other();
    Content merged =
        withNewlyEditable(mapping, entry, mapping.editable(mapped(mapping, entry.merged())));
    Sides<Entry.View> views =
        Sides.from(
            side -> {
              Entry.View view = entry.view(side);
              Content seen = mapped(mapping, view.seen());
              SortedMap<Field, Debt> owed = new TreeMap<>(view.owed());
              owed.keySet()
                  .removeIf(
                      field ->
                          !mapping.receives(side)
                              || !isMapped(mapping, field)
                              || mapping.derives(field));
              for (Field field :
                  mapping.receives(side) ? columnsOf(merged).toList() : List.<Field>of()) {
                Move move =
                    side == documents && !entry.isClashing(mapping, field)
                        ? changes.moveOf(field)
                        : Move.NONE;
                if (move != Move.NONE) {
                  owed.put(
                      field,
                      move == Move.RENAMED
                          ? Debt.RENAME
                          : new Debt(Debt.Origin.RESPELL, view.seenAt()));
                } else if (changes.hasReturned(side, field)) {
                  owed.putIfAbsent(field, Debt.REFILL);
                } else if (mapping.mask(field).isPresent() && seen.get(field).equals(Mask.HIDDEN)) {
                  owed.putIfAbsent(field, Debt.ANSWER);
                }
              }
              return new Entry.View(
                  side == documents
                      ? unmoved(mapping, seen, entry.seen(side.other()), changes)
                      : seen,
                  view.seenAt(),
                  owed,
                  side == documents && mapping.receives(side),
                  view.incarnation());
            });
    SortedMap<Field, Sides<Instant>> clashes = new TreeMap<>(entry.clashes());
    clashes.keySet().removeIf(field -> !isMapped(mapping, field) || mapping.derives(field));
    return new Outcome(
        new Entry(
            merged,
            views,
            clashes,
            entry.unkeyed(),
            entry.elementIds(),
            null,
            entry.exempt(),
            entry.salvages()),
        nowReadOnly(mapping, entry));
  }

  /**
   * The target's clear values of a field that is now masked become what a read of them gives. So
   * they are no edits, and none reaches the conflict log.
   */
  private static Entry withTargetHidden(Mapping mapping, Entry entry) {
    Entry.View target = entry.view(Side.SECOND);
    Content.Editor seen = target.seen().edit();
    columnsOf(target.seen())
        .filter(field -> mapping.mask(field).isPresent())
        .forEach(field -> seen.set(field, Mask.hideIfClear(target.seen().get(field))));
    Entry.View hidden =
        new Entry.View(
            seen.done(),
            target.seenAt(),
            target.owed(),
            target.derivedOwed(),
            target.incarnation());
    return new Entry(
        entry.merged(),
        new Sides<>(entry.view(Side.FIRST), hidden),
        entry.clashes(),
        entry.unkeyed(),
        entry.elementIds(),
        entry.evicted(),
        entry.exempt(),
        entry.salvages());
  }

  /** A value that was stored before its field was masked is masked now. */
  private static Value adopt(Binding binding, Value value) {
    return binding
        .mask()
        .map(mask -> Mask.isMasked(value) ? value : mask.apply(value))
        .orElseGet(() -> binding.column().type().adopt(value));
  }

  private static Content unmoved(
      Mapping mapping, Content document, Content stored, Changes changes) {
    Content.Editor kept = document.only(field -> changes.moveOf(field) == Move.NONE).edit();
    columnsOf(document)
        .filter(
            field ->
                mapping.derives(field)
                    && stored.has(field.row())
                    && changes.moveOf(field) == Move.RESPELLED)
        .forEach(field -> kept.set(field, UNREAD));
    return kept.done();
  }

  /**
   * An heir starts with its forerunner's value, so that the column's own crosses as an edit and the
   * document's does not.
   */
  private static Entry withHeirs(Entry entry, Changes changes) {
    UnaryOperator<Content> inherited =
        content -> {
          Content.Editor both = content.edit();
          columnsOf(content)
              .forEach(
                  field ->
                      changes
                          .heirOf(field)
                          .ifPresent(
                              heir -> both.set(new Field(field.row(), heir), content.get(field))));
          return both.done();
        };
    return new Entry(
        inherited.apply(entry.merged()),
        Sides.from(
            side -> {
              Entry.View view = entry.view(side);
              SortedMap<Field, Debt> owed = new TreeMap<>(view.owed());
              view.owed()
                  .forEach(
                      (field, debt) ->
                          changes
                              .heirOf(field)
                              .ifPresent(heir -> owed.put(new Field(field.row(), heir), debt)));
              return new Entry.View(
                  inherited.apply(view.seen()),
                  view.seenAt(),
                  owed,
                  view.derivedOwed(),
                  view.incarnation());
            }),
        entry.clashes(),
        entry.unkeyed(),
        entry.elementIds(),
        entry.evicted(),
        entry.exempt(),
        entry.salvages());
  }

  /** What used to be derived was in no agreed content, and has to be before it can be edited. */
  private static Content withNewlyEditable(Mapping mapping, Entry entry, Content merged) {
    Content stored = mapping.editable(mapped(mapping, entry.seen(mapping.columnSide())));
    Content.Editor whole = merged.edit();
    for (Field field : merged.exists() ? merged.differences(stored) : List.<Field>of()) {
      boolean lacking =
          field.isExistence()
              ? !merged.has(field.row())
              : !merged.row(field.row()).has(field.column());
      boolean atRest =
          Stream.of(Side.values())
              .map(side -> entry.view(side).owed())
              .noneMatch(
                  owed ->
                      owed.containsKey(field)
                          || field
                              .row()
                              .topmost(row -> owed.containsKey(Field.existenceOf(row)))
                              .isPresent());
      if (lacking
          && atRest
          && !entry.isClashing(mapping, field)
          && (!mapping.oneWay() || entry.seen(mapping.columnSide().other()).has(field.row()))) {
        whole.take(field, stored);
      }
    }
    // A row that has yet to be made is to get it from its document.
    Content held = mapping.editable(mapped(mapping, entry.seen(mapping.columnSide().other())));
    Map<Field, Debt> owed = entry.view(mapping.columnSide()).owed();
    for (Field field :
        merged.exists() && held.exists() ? merged.differences(held) : List.<Field>of()) {
      if (!merged.holds(field)
          && !stored.has(field.isExistence() ? field.row().parent() : field.row())
          && field.row().topmost(row -> owed.containsKey(Field.existenceOf(row))).isPresent()) {
        whole.take(field, held);
      }
    }
    return whole.done();
  }

  /** A document's edits that had yet to cross, and are about to be put back. */
  private static List<Conflict> nowReadOnly(Mapping mapping, Entry entry) {
    Side tables = mapping.columnSide();
    Content held = mapped(mapping, entry.seen(tables.other()));
    Content stored = mapped(mapping, entry.seen(tables));
    Map<Field, Debt> owed = entry.view(tables).owed();
    Function<Field, Optional<Debt>> edit =
        field ->
            Optional.ofNullable(owed.get(field))
                .or(
                    () ->
                        field
                            .row()
                            .topmost(row -> owed.containsKey(Field.existenceOf(row)))
                            .map(row -> owed.get(Field.existenceOf(row))))
                .filter(Debt::isEdit);
    Stream<Field> differing =
        stored.exists()
            ? held.differences(stored).stream()
            : columnsOf(held).filter(field -> held.get(field) != NULL);
    return differing
        .filter(mapping::derives)
        .flatMap(
            field ->
                edit.apply(field).stream()
                    .map(debt -> Conflict.readOnly(field, tables, stored, held, debt.at())))
        .toList();
  }

  static Content mapped(Mapping mapping, Content content) {
    Content kept = content.only(field -> isMapped(mapping, field));
    // A read gives each value its column's present type, and that alone must not look like an edit.
    Content.Editor retyped = kept.edit();
    columnsOf(kept)
        .forEach(
            field ->
                mapping
                    .binding(field)
                    .ifPresent(binding -> retyped.set(field, adopt(binding, kept.get(field)))));
    kept.rows().keySet().forEach(path -> addFlattened(mapping.node(path), path, retyped));
    return retyped.done();
  }

  private static void addFlattened(Node node, RowPath path, Content.Editor content) {
    for (Node embed : node.embeds()) {
      RowPath child = path.child(embed.name(), Key.NONE);
      if (embed.isFlat() && !content.view().has(child)) {
        addFlattened(embed, child, content.put(child, Row.EMPTY));
      }
    }
  }

  static boolean isMapped(Mapping mapping, Field field) {
    return field.isExistence()
        ? mapping.root().find(field.row()).isPresent()
        : mapping.binding(field).isPresent() || mapping.ordered(field).isPresent();
  }

  private static Stream<Field> columnsOf(Content content) {
    return content.rows().entrySet().stream()
        .flatMap(
            row ->
                row.getValue().header().names().stream()
                    .map(column -> new Field(row.getKey(), column)));
  }
}
