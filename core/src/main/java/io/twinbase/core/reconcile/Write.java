package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one side is owed of one record, and the check that must pass before it is written. */
public final class Write {
  private final Mapping mapping;
  private final Entry entry;
  private final Side side;
  private final Content seen;
  private final List<Field> fields = new ArrayList<>(2);

  /**
   * The order in which writes go, so that foreign keys hold and moved rows are claimed first. The
   * ledger stores it.
   */
  public enum Phase {
    UPSERT,
    /** Removes embedded rows. */
    PRUNE,
    DELETE
  }

  public Write(Mapping mapping, Entry entry, Side side) {
    this.mapping = mapping;
    this.entry = entry;
    this.side = side;
    seen = entry.seen(side);
    if (entry.view(side).owed().containsKey(Field.RECORD)) {
      fields.add(Field.RECORD);
      return;
    }
    SortedSet<Field> owed = new TreeSet<>();
    for (Field field : entry.view(side).owed().keySet()) {
      // A row that either content lacks can only be written whole.
      owed.add(
          field
              .row()
              .topmost(row -> !seen.has(row) || !entry.merged().has(row))
              .map(Field::existenceOf)
              .orElse(field));
    }
    RowPath whole = null;
    for (Field field : owed) {
      if (whole == null || !whole.contains(field.row())) {
        fields.add(field);
        whole = field.isExistence() ? field.row() : null;
      }
    }
  }

  /** What the side held when it was last read. */
  public Content seen() {
    return seen;
  }

  /** Whether the whole record is being copied, rather than having been made by an application. */
  public boolean copies() {
    Debt root = entry.view(side).owed().get(Field.RECORD);
    return root != null && root.origin() == Debt.Origin.COPY;
  }

  /** Whether it restores anything from the trash. */
  public boolean restores() {
    return Restoration.isPending(entry, side);
  }

  /** Whether it restores a row from the trash, and is not writing a newer one under that key. */
  public boolean restores(RowPath row) {
    SortedMap<Field, Debt> owed = entry.view(side).owed();
    Stream<Field> own =
        owed.tailMap(Field.existenceOf(row)).keySet().stream()
            .takeWhile(field -> field.row().equals(row));
    Stream<Field> above =
        IntStream.range(0, row.depth()).mapToObj(row::ancestor).map(Field::existenceOf);
    return Stream.concat(own, above)
        .flatMap(field -> Stream.ofNullable(owed.get(field)))
        .anyMatch(debt -> debt.origin() == Debt.Origin.RESTORE);
  }

  /** What is written: each a column, or a row with all under it. */
  List<Field> fields() {
    return fields;
  }

  /** Whether a field is written only as a repair, or as the other store's answer to a write. */
  boolean isAnswer(Field field) {
    Debt debt = entry.view(side).owed().get(field);
    return debt != null && debt.origin() == Debt.Origin.ANSWER;
  }

  public boolean evicts() {
    return entry.evicted() == side;
  }

  /** Whether it only deletes the side's record, and leaves the new record to the next write. */
  private boolean deletesFirst() {
    return Replacement.isPending(entry, side);
  }

  public Phase phase() {
    if (evicts() || deletesFirst() || (!entry.merged().exists() && entry.clashes().isEmpty())) {
      return Phase.DELETE;
    }
    boolean prunes =
        seen.size() > 1
            && fields.stream()
                .filter(field -> field.isExistence() && isOwned(field.row()))
                .flatMap(
                    field -> mapping.editable(seen.subtree(field.row())).rows().keySet().stream())
                .anyMatch(row -> !entry.merged().has(row));
    return prunes ? Phase.PRUNE : Phase.UPSERT;
  }

  /** An entry can have rows of an embed that has since been removed; see {@link EarlierLanding}. */
  private boolean isOwned(RowPath row) {
    return mapping.root().find(row).filter(Node::isOwned).isPresent();
  }

  /** Whether the side's record is to give way to a new one under the same key. */
  public boolean replaces() {
    return seen.exists() && entry.merged().exists() && fields.contains(Field.RECORD);
  }

  /** The side's elements that are to give way to new rows under the same keys. */
  public List<RowPath> replacedElements() {
    return fields.stream()
        .filter(field -> field.isExistence() && !field.row().isRoot())
        .filter(field -> seen.has(field.row()) && entry.merged().has(field.row()))
        .filter(field -> isInsert(entry.view(side).owed().get(field)))
        .map(Field::row)
        .toList();
  }

  /** The ids that the document's elements have had. A new row under an old key inherits none. */
  public Map<RowPath, Value> elementIds() {
    if (entry.elementIds().isEmpty() || replaces()) {
      return Map.of();
    }
    Set<RowPath> replaced = Set.copyOf(replacedElements());
    Map<RowPath, Value> ids = new HashMap<>(entry.elementIds());
    ids.keySet().removeIf(row -> row.topmost(replaced::contains).isPresent());
    return ids;
  }

  private static boolean isInsert(@Nullable Debt debt) {
    return debt != null && debt.origin() == Debt.Origin.EDIT && !debt.equals(Debt.FOUND);
  }

  /**
   * The compare of compare-and-set. Only what is owed must be as it was seen, and a sum not even
   * that, so a busy record cannot starve. {@link KeyReuse} makes one exception.
   */
  public boolean admits(Content current) {
    if (current.exists() != seen.exists()) {
      return false;
    } else if (evicts()) {
      return current.sameAs(seen);
    }
    if (renewsDerived() && !mapping.derivedDifferences(seen, current).isEmpty()) {
      return false;
    }
    if (!KeyReuse.admits(mapping, entry, side, current)) {
      return false;
    }
    for (Field field : fields) {
      if (!admits(field, current)) {
        return false;
      }
      for (Field pointer : field.isExistence() ? List.<Field>of() : mapping.pointers(field.row())) {
        if (!current.get(pointer).equals(seen.get(pointer))) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean admits(Field field, Content current) {
    RowPath row = field.row();
    if (field.isExistence()) {
      return (row.isRoot() || current.has(row.parent()) == seen.has(row.parent()))
          && mapping.editable(current.subtree(row)).sameAs(mapping.editable(seen.subtree(row)));
    }
    return current.has(row)
        && (sum(field, current) != null || current.get(field).equals(seen.get(field)));
  }

  /** What the side is to hold, given what it holds now. */
  public Content applyTo(Content current) {
    if (evicts() || deletesFirst()) {
      return Content.ABSENT;
    }
    Content.Editor target = current.edit();
    for (Field field : fields) {
      Value sum = sum(field, current);
      if (sum != null) {
        target.set(field, sum);
      } else {
        target.take(field, entry.merged());
      }
    }
    if (renewsDerived()) {
      Content source = entry.seen(side.other());
      mapping
          .derivedDifferences(source, target.view())
          .forEach(field -> target.take(field, source));
    }
    OrderMerge.fit(mapping, target, current, entry.merged());
    return target.done();
  }

  /** The part of what the side holds that may stay as it is spelled. */
  public Content keptOf(Content current) {
    Map<Field, Debt> owed = entry.view(side).owed();
    if (replaces() || !current.exists()) {
      return Content.ABSENT;
    }
    Content.Editor kept =
        current
            .only(field -> !(owed.containsKey(field) && requireNonNull(owed.get(field)).rewrites()))
            .edit();
    replacedElements().forEach(kept::remove);
    return kept.done();
  }

  /** Whether the other side holds a row. */
  public boolean isHeldOpposite(RowPath row) {
    return entry.seen(side.other()).has(row);
  }

  private boolean renewsDerived() {
    return side != mapping.columnSide()
        && mapping.root().derivesAny()
        && (entry.view(side).derivedOwed() || fields.stream().anyMatch(Field::isExistence));
  }

  private @Nullable Value sum(Field field, Content current) {
    return mapping.sums(field)
        ? Sums.add(mapping, field, current.get(field), seen.get(field), entry.merged().get(field))
        : null;
  }

  /**
   * Works out what the write brought about.
   *
   * @param current what the side held before, which may include edits not yet absorbed
   * @param expected the target in the side's own precision, under the new keys
   * @param readBack what the side holds after it, read in the same transaction
   * @param rekeying the keys that {@code readBack} has in place of the target's
   * @throws Misfit if the write has to be rolled back
   */
  public Landing landing(Content current, Content expected, Content readBack, Rekeying rekeying) {
    Content target = rekeying.apply(applyTo(current));
    if (target.exists() != readBack.exists()) {
      throw new Misfit(
          (current.exists() ? "" : "the store holds its key in another form, or ")
              + "a trigger or rule undid the write");
    }

    List<Landing.Surprise> surprises = new ArrayList<>();
    for (Field field : target.differences(readBack)) {
      boolean answer = !Values.nearlyEqual(expected.get(field), readBack.get(field));
      if (answer && mapping.sums(field) && target.get(field) != NULL) {
        throw new Misfit(
            mapping.label(field) + " merges by sum, and a trigger of the store alters it");
      }
      surprises.add(
          new Landing.Surprise(
              field, Conflict.Version.of(field, readBack, Debt.UNKNOWN).content(), answer));
    }
    return surprises.isEmpty() && rekeying.keys().isEmpty()
        ? Landing.AS_PLANNED
        : new Landing(surprises, rekeying);
  }

  /**
   * A derived field whose value only a copied document has. The document follows its new row, so it
   * would lose that.
   */
  public Optional<Field> erasure(Content readBack, Rekeying rekeying) {
    if (!mapping.root().derivesAny()
        || !copies()
        || side != mapping.columnSide()
        || !mapping.receives(side.other())) {
      return Optional.empty();
    }
    Content document = rekeying.apply(entry.seen(side.other()));
    return mapping.derivedDifferences(readBack, document).stream()
        .filter(
            field ->
                document.holds(field)
                    && !mapping.alike(field, document.get(field), readBack.get(field)))
        .filter(field -> !givesWay(field, readBack))
        .findFirst();
  }

  /** A document's copy of another row may be stale, and the key that it holds may be taken. */
  private boolean givesWay(Field field, Content readBack) {
    RowPath owner = field.isExistence() ? field.row().parent() : field.row();
    return mapping.node(owner).derived()
        ? !readBack.row(owner).differences(Row.EMPTY).isEmpty()
        : mapping
            .binding(field)
            .filter(binding -> binding.role() == Binding.Role.ROW_KEY)
            .isPresent();
  }

  /** Whether a document that loses unmapped fields by it is to be kept in the conflict log. */
  public boolean salvages() {
    return evicts()
        || (entry.salvages()
            && side != mapping.columnSide()
            && (replaces() || phase() != Phase.UPSERT || entry.view(side).derivedOwed()));
  }

  /** The entry once this write is known to have landed. */
  public Outcome settle(Landing landing, Instant now) {
    if (evicts()) {
      return new Outcome(Entry.NONE, Salvage.of(landing, Conflict.Kind.FILTERED, side));
    }
    Outcome settled =
        new Settlement(mapping, entry.rekeyed(landing.rekeying()), side, copies())
            .settle(landing.rekeying().apply(applyTo(seen)), Salvage.without(landing), now);
    if (deletesFirst()) {
      return new Outcome(
          Replacement.afterDelete(mapping, entry, settled.entry(), side), settled.conflicts());
    } else if (mapping.oneWay() && restores()) {
      return new Outcome(
          Restoration.leaveToTarget(mapping, entry, settled.entry()), settled.conflicts());
    }
    return salvages()
        ? new Outcome(
            settled.entry().salvaging(false),
            Stream.concat(
                    settled.conflicts().stream(),
                    Salvage.of(landing, Conflict.Kind.UNMAPPED, side).stream())
                .toList())
        : settled;
  }
}
