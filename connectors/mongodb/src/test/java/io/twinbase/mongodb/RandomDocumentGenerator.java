package io.twinbase.mongodb;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Seeded documents and edits, with awkward names and with values that differ only in type. */
record RandomDocumentGenerator(Random random) {
  private static final List<String> PLAIN = List.of("a", "b", "B", "z", "a1", "é", "\uFF5A", "🍵");
  private static final List<String> AWKWARD =
      List.of("", "a.b", "$x", "$ref", "$id", "0", "9", "10", "01", "1a", "$[]");
  private static final BsonArray LEAVES =
      BsonArray.parse(
          """
          [1, NumberLong(1), 1.0, NumberDecimal('1'), NumberDecimal('1.00'), 0.0, -0.0, NaN, null,
           true, '', '$a', ISODate('2030-01-31T00:00:00Z'), ObjectId('507f1f77bcf86cd799439011')]
          """);

  BsonDocument object(int depth) {
    BsonDocument object = new BsonDocument();
    for (int left = random.nextInt(6); left > 0; left--) {
      object.put(name(), value(depth + 1));
    }
    return object;
  }

  private String name() {
    List<String> names = random.nextInt(7) == 0 ? AWKWARD : PLAIN;
    return names.get(random.nextInt(names.size()));
  }

  private BsonValue value(int depth) {
    return switch (depth > 3 ? 0 : random.nextInt(4)) {
      case 1 -> object(depth);
      case 2 -> appended(new BsonArray(), depth);
      default -> LEAVES.get(random.nextInt(LEAVES.size()));
    };
  }

  private BsonArray appended(BsonArray array, int depth) {
    for (int left = random.nextInt(array.isEmpty() || random.nextInt(4) > 0 ? 3 : 13);
        left > 0;
        left--) {
      array.add(value(depth + 1));
    }
    return array;
  }

  BsonDocument edited(BsonDocument object, int depth) {
    List<String> names = new ArrayList<>(object.keySet());
    if (random.nextInt(15) == 0) {
      Collections.shuffle(names, random);
    }
    BsonDocument edited = new BsonDocument();
    names.stream()
        .filter(name -> random.nextInt(8) > 0)
        .forEach(name -> edited.put(name, editedValue(object.get(name), depth + 1)));
    while (random.nextInt(3) == 0) {
      edited.put(name(), value(depth + 1));
    }
    return edited;
  }

  private BsonValue editedValue(BsonValue value, int depth) {
    if (random.nextBoolean()) {
      return value;
    } else if (value instanceof BsonDocument object) {
      return edited(object, depth);
    } else if (value instanceof BsonArray array) {
      BsonArray edited = new BsonArray();
      array.stream()
          .filter(element -> random.nextInt(15) > 0)
          .forEach(element -> edited.add(editedValue(element, depth + 1)));
      return appended(edited, depth);
    }
    return value(depth);
  }
}
