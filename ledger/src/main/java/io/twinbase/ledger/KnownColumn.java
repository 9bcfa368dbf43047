package io.twinbase.ledger;

import io.twinbase.core.schema.ColumnNameHistory;
import java.util.List;

/**
 * A column of a mapped table, as it was when the mapping last fitted.
 *
 * @param id what the store knows the column by across renames; empty if it has no such thing
 * @param fields the fields that held it; none if it was left out
 * @param required whether an insert had to give it a value
 * @param added whether it appeared after the mapping's first start
 */
public record KnownColumn(
    String name,
    String id,
    String type,
    ColumnNameHistory nameHistory,
    List<String> fields,
    boolean required,
    boolean added) {
  /** Whether it was renamed, and the configuration has yet to name it by its new name. */
  public boolean isFollowed() {
    return !nameHistory.fieldSource().equals(name);
  }

  public KnownColumn heldIn(List<String> others) {
    return new KnownColumn(name, id, type, nameHistory, others, required, added);
  }

  void encode(LedgerEncoder out) {
    List.of(name, id, type, nameHistory.recordName(), nameHistory.fieldSource()).forEach(out::text);
    out.each(nameHistory.formerNames(), out::text);
    out.each(fields, out::text);
    out.flag(required);
    out.flag(added);
  }

  static KnownColumn decode(LedgerDecoder in) {
    return new KnownColumn(
        in.text(),
        in.text(),
        in.text(),
        new ColumnNameHistory(in.text(), in.text(), in.each(in::text)),
        in.each(in::text),
        in.flag(),
        in.flag());
  }
}
