package io.twinbase.mongodb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Computes the {@code $set} and {@code $unset} that turn one document into another, with the same
 * BSON types and the same order of fields. Where no dotted path can express a change, the smallest
 * enclosing object or array is set whole.
 */
final class MongoSetUnsetBuilder {
  /** The server walks an array once for each path into it, so a long list of paths is slow. */
  private static final int MOST_PATHS_IN_A_VALUE = 256;

  /** The order in which one {@code $set} appends new fields, unless their names are numbers. */
  private static final Comparator<String> APPENDING_ORDER =
      Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned);

  private final List<Change> changes = new ArrayList<>();

  /** A change to one path. A null value removes the field. */
  private record Change(String path, @Nullable BsonValue value) {}

  private MongoSetUnsetBuilder() {}

  /**
   * Returns the update, which has no operators if the documents are identical. The result is empty
   * if some change can be expressed only by replacing the whole document.
   */
  static Optional<BsonDocument> between(BsonDocument before, BsonDocument after) {
    MongoSetUnsetBuilder diff = new MongoSetUnsetBuilder();
    return diff.addFields("", before, after) ? Optional.of(diff.operators()) : Optional.empty();
  }

  private BsonDocument operators() {
    BsonDocument update = new BsonDocument();
    for (Change change : changes) {
      BsonValue value = change.value();
      update
          .computeIfAbsent(value == null ? "$unset" : "$set", operator -> new BsonDocument())
          .asDocument()
          .put(change.path(), value == null ? new BsonString("") : value);
    }
    return update;
  }

  private void addValue(String path, @Nullable BsonValue before, @Nullable BsonValue after) {
    int start = changes.size();
    boolean expressed;
    if (before instanceof BsonDocument old && after instanceof BsonDocument wanted) {
      expressed = addFields(path + ".", old, wanted);
    } else if (before instanceof BsonArray old && after instanceof BsonArray wanted) {
      expressed = addElements(path + ".", old, wanted);
    } else {
      // BSON's own equality tells an int32 from an int64, and 1.0 from 1.00.
      expressed = before != null && before.equals(after);
    }
    if (!expressed || changes.size() - start > MOST_PATHS_IN_A_VALUE) {
      changes.subList(start, changes.size()).clear();
      changes.add(new Change(path, after));
    }
  }

  /** Returns false if paths into the object cannot express its changes. */
  private boolean addFields(String prefix, BsonDocument before, BsonDocument after) {
    if (!keepsOrder(before.keySet(), after.keySet())) {
      return false;
    }
    List<String> names =
        Stream.concat(before.keySet().stream(), after.keySet().stream()).distinct().toList();
    for (String name : names) {
      int start = changes.size();
      addValue(prefix + name, before.get(name), after.get(name));
      if (changes.size() > start && !isAddressable(name, prefix.isEmpty())) {
        return false;
      }
    }
    return true;
  }

  /** Returns false for a shorter array, because {@code $unset} would leave nulls in it. */
  private boolean addElements(String prefix, BsonArray before, BsonArray after) {
    if (after.size() < before.size()) {
      return false;
    }
    for (int i = 0; i < after.size(); i++) {
      BsonValue old = i < before.size() ? before.get(i) : null;
      if (!areIdentical(old, after.get(i))) {
        addValue(prefix + i, old, after.get(i));
      }
    }
    return true;
  }

  /** Unlike equality, it compares the order of fields too. It spares unchanged elements a diff. */
  private static boolean areIdentical(@Nullable BsonValue before, BsonValue after) {
    if (before instanceof BsonDocument old && after instanceof BsonDocument wanted) {
      return areIdentical(
          old.entrySet(),
          wanted.entrySet(),
          (a, b) -> a.getKey().equals(b.getKey()) && areIdentical(a.getValue(), b.getValue()));
    } else if (before instanceof BsonArray old && after instanceof BsonArray wanted) {
      return areIdentical(old, wanted, MongoSetUnsetBuilder::areIdentical);
    }
    return after.equals(before);
  }

  private static <T> boolean areIdentical(
      Collection<T> before, Collection<T> after, BiPredicate<T, T> test) {
    Iterator<T> wanted = after.iterator();
    return before.size() == after.size()
        && before.stream().allMatch(old -> test.test(old, wanted.next()));
  }

  /** Whether the server would leave an object's fields in the wanted order. */
  private static boolean keepsOrder(Set<String> before, Set<String> after) {
    List<String> added =
        after.stream().filter(name -> !before.contains(name)).sorted(APPENDING_ORDER).toList();
    return (added.size() < 2 || added.stream().noneMatch(MongoSetUnsetBuilder::isNumber))
        && Stream.concat(before.stream().filter(after::contains), added.stream())
            .toList()
            .equals(List.copyOf(after));
  }

  /**
   * Whether a field can be named in an update's path. A reader of the change stream would mistake a
   * nested field with a numeric name for an array element. The server lets no operator change the
   * {@code _id}.
   */
  private static boolean isAddressable(String name, boolean topLevel) {
    return !name.isEmpty()
        && !name.contains(".")
        && !name.startsWith("$")
        && !(topLevel ? name.equals("_id") : isNumber(name));
  }

  private static boolean isNumber(String name) {
    return name.chars().allMatch(character -> character >= '0' && character <= '9');
  }
}
