package io.twinbase.engine.ledger;

import io.twinbase.core.value.Key;
import io.twinbase.spi.Expiry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The expiry rules that each collection has had, and the documents that count as expired. */
public final class Expiries {
  /** The {@code goneAt} of a rule that the store still has. */
  public static final Instant IN_FORCE = Waits.NEVER;

  private final Db db;

  /**
   * A rule that a store has or had. One that was dropped is remembered, because the deletes that it
   * made may still be in the backlog.
   *
   * @param goneAt when the store was first found without the rule
   * @param unanswered whether the mapping has lacked {@code expired} ever since the rule was found
   */
  public record Known(Expiry rule, Instant goneAt, boolean unanswered) {
    public boolean isInForce() {
      return goneAt.equals(IN_FORCE);
    }
  }

  Expiries(Db db) {
    this.db = db;
  }

  public List<Known> rules(int lane) {
    return db.query(
        "SELECT cause, evidence, field, seconds, gone_at, unanswered FROM expiry_rules WHERE lane ="
            + " ? ORDER BY cause, seconds",
        row ->
            new Known(
                new Expiry(
                    row.getString(1),
                    Expiry.Evidence.valueOf(row.getString(2)),
                    row.getString(3),
                    Duration.ofSeconds(row.getLong(4))),
                Db.instant(row.getLong(5)),
                row.getBoolean(6)),
        lane);
  }

  public void replaceRules(int lane, List<Known> rules) {
    db.update("DELETE FROM expiry_rules WHERE lane = ?", lane);
    for (Known known : rules) {
      db.update(
          "INSERT INTO expiry_rules VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
          lane,
          known.rule().cause(),
          known.rule().evidence().name(),
          known.rule().field(),
          known.rule().after().toSeconds(),
          known.goneAt(),
          known.unanswered());
    }
  }

  /** Notes that a document's delete, which has yet to be merged, counts as an expiry. */
  public void addKey(int lane, Key document) {
    db.update("INSERT INTO expired_keys VALUES (?, ?) ON CONFLICT DO NOTHING", lane, document);
  }

  /** Removes the note of {@link #addKey}, and says whether there was one. */
  public boolean takeKey(int lane, Key document) {
    return !db.query(
            "DELETE FROM expired_keys WHERE lane = ? AND key = ? RETURNING lane",
            row -> row.getInt(1),
            lane,
            document)
        .isEmpty();
  }

  public void forgetKeys(int lane) {
    db.update("DELETE FROM expired_keys WHERE lane = ?", lane);
  }
}
