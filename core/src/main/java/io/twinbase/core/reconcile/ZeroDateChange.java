package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Carries an entry over to a mapping that has begun to read one side's zero dates as null. The
 * columns hold what they held, so the next read must find neither an edit nor a lost value. The
 * other side is given null without anyone having edited it.
 */
public final class ZeroDateChange {
  private ZeroDateChange() {}

  public static Entry carryOver(Mapping mapping, Entry entry, Side side) {
    Side other = side.other();
    Content.Editor seen = entry.seen(side).edit();
    Content.Editor merged = entry.merged().edit();
    SortedMap<Field, Debt> owed = new TreeMap<>(entry.view(other).owed());
    for (Field field : TimeZoneChange.columnsOf(entry)) {
      if (!isZeroDate(mapping, field, entry.seen(side))) {
        continue;
      }
      seen.set(field, NULL);
      // An edit that is on its way to the column stays, and so does an open conflict.
      if (mapping.sends(side)
          && isZeroDate(mapping, field, entry.merged())
          && !entry.view(side).owed().containsKey(field)
          && !entry.isClashing(mapping, field)) {
        merged.set(field, NULL);
        if (entry.seen(other).get(field) != NULL) {
          owed.putIfAbsent(field, Debt.ANSWER);
        }
      }
    }
    Content held = seen.done();
    return entry.restated(side, unused -> held).withOwed(other, owed).withMerged(merged.done());
  }

  private static boolean isZeroDate(Mapping mapping, Field field, Content content) {
    return mapping
        .binding(field)
        .filter(binding -> binding.role() != Binding.Role.ROW_KEY)
        .filter(binding -> binding.column().type().isZeroDate(content.get(field)))
        .isPresent();
  }
}
