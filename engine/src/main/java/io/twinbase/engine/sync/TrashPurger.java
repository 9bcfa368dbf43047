package io.twinbase.engine.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.config.Word;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Held;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Trash;
import io.twinbase.engine.ledger.TrashEraser;
import io.twinbase.spi.Json;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Carries out a request to erase deleted records. The mapping may have been removed since. */
record TrashPurger(Ledger ledger, Roster roster) {

  void purge(Request.Purge request) {
    TrashEraser eraser = new TrashEraser(ledger, TrashPurger::requireNotRestoring);
    String mapping = request.mapping();
    String typed = request.key();
    if (mapping == null) {
      eraser.eraseAll(null);
    } else if (typed == null) {
      eraser.eraseAll(idOf(mapping));
    } else {
      String fromJson = fromJson(typed);
      Predicate<Key> isNamed = key -> isNamed(key, typed) || isNamed(key, fromJson);
      int id = idOf(mapping);
      roster.routes().stream()
          .filter(route -> route.id() == id)
          .forEach(route -> requireReplicated(route, isNamed));
      eraser.erase(id, isNamed);
    }
  }

  /** A delete that is held up leaves the record in the ledger, and would fill the trash later. */
  private void requireReplicated(Route route, Predicate<Key> isNamed) {
    if (!route.isActive()) {
      throw new Request.Declined(
          "Mapping "
              + route.mapping().name()
              + " is paused, so the record's delete may not have been replicated.",
          "Resume it, and purge again.");
    }
    for (Lane lane : route.lanes()) {
      for (Held parked : ledger.outbox().parked(lane.id())) {
        if (isNamed.test(parked.key())
            || route.wired().identities().aliasOf(parked.key()).filter(isNamed).isPresent()) {
          throw new Request.Declined(
              "The record is parked as "
                  + parked.id()
                  + ", so "
                  + lane.place()
                  + " and the ledger still hold it.",
              "'twinbase parked' gives the reason. Purge again once the change has been"
                  + " replicated.");
        }
      }
    }
  }

  /**
   * The pending write of a restore has the record's mapped values. After a purge, that write would
   * bring the erased record back, and without its unmapped values.
   */
  private static void requireNotRestoring(Trash.Item item) {
    if (item.restoring()) {
      throw new Request.Declined(
          "Item " + item.id() + " of the trash is being restored, so it cannot be erased yet.",
          "Let the restore finish, or discard its parked record ('twinbase parked' lists it). Then"
              + " purge again.");
    }
  }

  private int idOf(String mapping) {
    Map<String, Mappings.State> known = ledger.mappings().all();
    Mappings.State state = known.get(mapping);
    if (state == null) {
      throw new Request.Declined(
          "There is no mapping '" + mapping + "'.", Word.suggestion(mapping, known.keySet()));
    }
    return state.id();
  }

  /**
   * An id of a type that only one store has, such as an ObjectId, is also known by its bare text.
   */
  private static boolean isNamed(Key key, String typed) {
    return key.toString().equals(typed)
        || (key.parts().size() == 1
            && key.parts().get(0) instanceof Value.Foreign id
            && fromJson(id.notation()).equals(typed));
  }

  /** A key as reports print it in JSON, in the form of {@link Key#toString}. */
  private static String fromJson(String typed) {
    try {
      Value value = Json.parse(typed.getBytes(UTF_8));
      return new Key(
              value instanceof Value.Struct parts
                  ? List.copyOf(parts.fields().values())
                  : List.of(value))
          .toString();
    } catch (Misfit plainText) {
      return typed;
    }
  }
}
