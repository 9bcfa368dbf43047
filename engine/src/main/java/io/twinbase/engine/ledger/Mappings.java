package io.twinbase.engine.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Side;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The mappings that the ledger knows, whether or not they are still configured. */
public final class Mappings {
  private final Db db;

  /** What a mapping's present rescan is for. It goes back to {@code FOLLOW} when that ends. */
  public enum Task {
    FOLLOW,
    COPY,
    ACCEPT_DELETES,
    RESTORE
  }

  /**
   * One mapping.
   *
   * @param paused why it is paused and what to do, or null
   */
  public record State(int id, String name, Layout layout, Task task, @Nullable String paused) {
    /** The number under which one side's marks, debts, links and scan are kept. */
    public int lane(Side side) {
      return 2 * id + (side == FIRST ? 0 : 1);
    }

    public State with(Task other) {
      return new State(id, name, layout, other, paused);
    }

    public State pausedFor(@Nullable String reason) {
      return new State(id, name, layout, task, reason);
    }
  }

  Mappings(Db db) {
    this.db = db;
  }

  /** By name. */
  public Map<String, State> all() {
    Map<String, State> states = new LinkedHashMap<>();
    db.query(
            "SELECT id, name, layout, task, paused FROM mappings ORDER BY id",
            row ->
                new State(
                    row.getInt(1),
                    row.getString(2),
                    Layout.decode(row.getBytes(3)),
                    Task.valueOf(row.getString(4)),
                    row.getString(5)))
        .forEach(state -> states.put(state.name(), state));
    return states;
  }

  public State add(String name, Layout layout) {
    State state =
        new State(
            (int) db.count("SELECT max(id) FROM mappings") + 1, name, layout, Task.COPY, null);
    save(state);
    return state;
  }

  public void save(State state) {
    db.update(
        "REPLACE INTO mappings VALUES (?, ?, ?, ?, ?)",
        state.id(),
        state.name(),
        state.layout().encode(),
        state.task().name(),
        state.paused());
  }

  /** Forgets a mapping's records, as if it were new. Its conflicts stay in the log, closed. */
  public void forgetRecords(State state) {
    db.update("DELETE FROM records WHERE mapping = ?", state.id());
    db.update("UPDATE conflicts SET open = 0 WHERE mapping = ? AND open", state.id());
    for (String table : List.of("marks", "outbox", "links", "scans")) {
      db.update(
          "DELETE FROM " + table + " WHERE lane IN (?, ?)", state.lane(FIRST), state.lane(SECOND));
    }
  }
}
