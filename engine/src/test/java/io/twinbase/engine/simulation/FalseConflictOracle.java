package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static io.twinbase.core.value.Value.Null.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks that each logged conflict is between concurrent edits. It sees only the commits to the two
 * stores, and shares no code with the merge.
 *
 * <p>An application's edit is <em>in flight</em> from its commit until a write by Twinbase makes
 * the stores agree on the edited field or row. A conflict is real only if each side had an edit to
 * the conflicting field in flight when Twinbase logged the conflict.
 */
final class FalseConflictOracle {
  private static final List<String> EMBEDS = List.of("lines", "parts");
  private static final Set<String> UNCOMPARED =
      Set.of(
          "id",
          "_id",
          "order_id",
          "line_id",
          "lines",
          "parts",
          "revision",
          SimulatedShopSchema.EXCLUDED,
          SimulatedShopSchema.UNMAPPED);

  /** The read-only copy of the customer in an order's document. */
  static final FieldPath READ_ONLY_COPY = new FieldPath(RowPath.ROOT, "customer");

  private static final Value PRESENT = new Value.Bool(true);

  private final SimulatedEnvironment environment;

  private final List<String> mappings;
  private final List<Edit> edits = new ArrayList<>();
  private final Map<Cell, Instant> restoredRecords = new HashMap<>();
  private Instant restoredAt = Instant.MAX;

  private record Cell(String mapping, Key key, FieldPath field) {
    /** The existence of a row covers all that lies under the row. */
    boolean covers(Cell other) {
      return mapping.equals(other.mapping)
          && key.equals(other.key)
          && (field.isExistence()
              ? field.row().contains(other.field.row())
              : field.equals(other.field));
    }

    /** A line keeps its identity when it moves to another order, and its edits move with it. */
    List<Object> rows() {
      return Stream.<Object>concat(Stream.of(List.of(mapping, key)), field.row().steps().stream())
          .toList();
    }

    Object row() {
      return rows().get(field.row().depth());
    }

    boolean overlaps(Cell other) {
      return (row().equals(other.row()) && field.column().equals(other.field.column()))
          || (field.isExistence() && other.rows().contains(row()))
          || (other.field.isExistence() && rows().contains(other.row()));
    }
  }

  private static final class Edit {
    final Side side;
    final Cell cell;
    final Instant madeAt;
    Instant replicatedAt = Instant.MAX;

    Edit(Side side, Cell cell, Instant madeAt) {
      this.side = side;
      this.cell = cell;
      this.madeAt = madeAt;
    }
  }

  /**
   * Watches a table store and a document store, in which each of the {@code mappings} pairs the
   * datasets of its own name. Every writer but {@code twinbase} counts as an application.
   */
  FalseConflictOracle(
      SimulatedEnvironment environment,
      PerSide<MemoryServer> servers,
      String twinbase,
      List<String> mappings) {
    this.environment = environment;

    this.mappings = mappings;
    for (Side side : Side.values()) {
      servers
          .get(side)
          .addListener(
              (writer, before, after) -> {
                Map<Cell, Value> cells = cellsOf(side, after);
                Map<Cell, Value> former = cellsOf(side, before);
                List<Cell> changed = differences(former, cells);
                if (!writer.equals(twinbase)) {
                  changed.forEach(cell -> edits.add(new Edit(side, cell, environment.peek())));
                } else if (!changed.isEmpty()) {
                  List<Cell> unequal =
                      differences(
                          cells, cellsOf(side.other(), servers.get(side.other()).contents()));
                  endReplicatedEdits(changed, unequal);
                  unequal.stream()
                      .filter(cell -> side == FIRST && cameWithItsLine(cell, former, cells))
                      .forEach(cell -> edits.add(new Edit(side, cell, environment.peek())));
                }
              });
    }
  }

  /** A person has changed a mapping in a way that may conflict with an edit on either side. */
  void countAsEditOnBothSides(String mapping, Key key, FieldPath field) {
    Stream.of(Side.values())
        .forEach(
            side -> edits.add(new Edit(side, new Cell(mapping, key, field), environment.peek())));
  }

  /**
   * The table store and the ledger have been restored from a backup, so unsent edits may be undone.
   */
  void noteRestore() {
    restoredAt = restoredAt.equals(Instant.MAX) ? environment.peek() : restoredAt;
  }

  /**
   * A restore from the trash can wait in the ledger for any time, where the stores do not show it.
   */
  void noteTrashRestore(String mapping, Key key) {
    restoredRecords.putIfAbsent(new Cell(mapping, key, FieldPath.RECORD), environment.peek());
  }

  /**
   * Whether a write has moved a line, and so has brought one of its parts into another order. To a
   * document that has never shown the part, that is an edit in the tables.
   */
  private static boolean cameWithItsLine(
      Cell part, Map<Cell, Value> before, Map<Cell, Value> after) {
    return part.field().isExistence()
        && part.field().row().depth() == EMBEDS.size()
        && after.containsKey(part)
        && before.keySet().stream()
            .anyMatch(
                former ->
                    former.field().equals(part.field())
                        && !former.key().equals(part.key())
                        && !after.containsKey(former));
  }

  private void endReplicatedEdits(List<Cell> written, List<Cell> unequal) {
    List<Cell> disagreements =
        unequal.stream().filter(cell -> !cell.field().equals(READ_ONLY_COPY)).toList();
    for (Edit edit : edits) {
      if (edit.replicatedAt.equals(Instant.MAX)
          && !edit.cell.field().equals(READ_ONLY_COPY)
          && written.stream().anyMatch(edit.cell::covers)
          && disagreements.stream().noneMatch(edit.cell::covers)) {
        edit.replicatedAt = environment.peek();
      }
    }
  }

  private static List<Cell> differences(Map<Cell, Value> one, Map<Cell, Value> other) {
    return Stream.concat(
            one.keySet().stream(), other.keySet().stream().filter(cell -> !one.containsKey(cell)))
        .filter(cell -> !Objects.equals(one.get(cell), other.get(cell)))
        .toList();
  }

  private Map<Cell, Value> cellsOf(Side side, MemoryServerContents contents) {
    Map<Cell, Value> cells = new LinkedHashMap<>();
    for (String mapping : mappings) {
      contents
          .of(mapping)
          .forEach(
              (key, row) -> {
                Row document =
                    side == FIRST && mapping.equals("orders")
                        ? SimulatedShopSchema.asDocument(contents, row)
                        : row;
                addCells(cells, new Cell(mapping, key, FieldPath.RECORD), document);
              });
    }
    return cells;
  }

  private static void addCells(Map<Cell, Value> cells, Cell existence, Row row) {
    RowPath path = existence.field().row();
    cells.put(existence, PRESENT);
    row.values()
        .forEach(
            (column, value) -> {
              if (value != NULL && !UNCOMPARED.contains(column)) {
                cells.put(
                    new Cell(existence.mapping(), existence.key(), new FieldPath(path, column)),
                    value);
              }
            });
    for (String embed : EMBEDS) {
      for (Row element : SimulatedShopSchema.elements(row, embed)) {
        FieldPath child = FieldPath.existenceOf(path.child(embed, Key.of(element.get("id"))));
        addCells(cells, new Cell(existence.mapping(), existence.key(), child), element);
      }
    }
  }

  void check(LedgerContents ledger) {
    List<LedgerContents.Logged> watched =
        ledger.conflicts().stream().filter(logged -> mappings.contains(logged.mapping())).toList();
    assertThat(watched.stream().filter(logged -> !isReal(logged))).as("false conflicts").isEmpty();
    if (!watched.isEmpty()) {
      environment.trace.reach(SimulationTrace.Milestone.CONFLICT_CHECKED);
    }
  }

  private boolean isReal(LedgerContents.Logged logged) {
    Cell cell = new Cell(logged.mapping(), logged.key(), logged.conflict().field());
    Instant at = logged.foundAt();
    Cell record = new Cell(cell.mapping(), cell.key(), FieldPath.RECORD);
    if (!at.isBefore(restoredRecords.getOrDefault(record, Instant.MAX))) {
      return true;
    }
    return switch (logged.conflict().kind()) {
      case EDIT, DELETE, CLASH -> isInFlight(FIRST, cell, at) && isInFlight(SECOND, cell, at);
      // The other entries keep a value that was displaced without a second edit.
      case READ_ONLY -> wasEdited(SECOND, new Cell(cell.mapping(), cell.key(), READ_ONLY_COPY), at);
      case MISSING, UNMAPPED -> wasEdited(SECOND, record, at);
      case DISCARDED -> !at.isBefore(restoredAt) && wasEdited(FIRST, cell, at);
      // The trigger on orders replaces the revision with which a deleted order returns, and a line
      // moves without a part that SQL has taken from it.
      case OVERRIDDEN ->
          (cell.field().isExistence() || cell.field().column().equals("revision"))
              && wasEdited(FIRST, cell, at);
      default -> false;
    };
  }

  private boolean isInFlight(Side side, Cell cell, Instant at) {
    return edits.stream()
        .anyMatch(
            edit ->
                edit.side == side
                    && !edit.madeAt.isAfter(at)
                    && !edit.replicatedAt.isBefore(at)
                    && edit.cell.overlaps(cell));
  }

  private boolean wasEdited(Side side, Cell cell, Instant at) {
    return edits.stream()
        .anyMatch(
            edit -> edit.side == side && !edit.madeAt.isAfter(at) && edit.cell.overlaps(cell));
  }
}
