package io.twinbase.bench;

import java.util.AbstractList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A benchmark record whose other values are derived from its number. Updates change its age. */
record BenchmarkPassengerRecord(long number, int age) {
  static final int BATCH = 1000;

  record Ticket(long id, String seat, int price) {}

  BenchmarkPassengerRecord(long number) {
    this(number, (int) (number % 90));
  }

  /** Returns a list that creates its passengers on demand, so that ten million take no memory. */
  static List<BenchmarkPassengerRecord> numbered(long first, int count) {
    return new AbstractList<>() {
      @Override
      public BenchmarkPassengerRecord get(int index) {
        return new BenchmarkPassengerRecord(first + index);
      }

      @Override
      public int size() {
        return count;
      }
    };
  }

  /**
   * Picks {@code count} of the first {@code among} passengers in a seeded random order, and makes
   * each a hundred years older.
   */
  static List<BenchmarkPassengerRecord> aged(int among, int count) {
    return new Random(among)
        .ints(1, among + 1)
        .distinct()
        .limit(count)
        .mapToObj(number -> new BenchmarkPassengerRecord(number).older(100))
        .toList();
  }

  static void inBatches(
      List<BenchmarkPassengerRecord> all, Consumer<List<BenchmarkPassengerRecord>> writing) {
    for (int start = 0; start < all.size(); start += BATCH) {
      writing.accept(all.subList(start, Math.min(all.size(), start + BATCH)));
    }
  }

  BenchmarkPassengerRecord older(int years) {
    return new BenchmarkPassengerRecord(number, age + years);
  }

  String name() {
    return "name" + number % 5000;
  }

  String surname() {
    return "surname" + number % 70_000;
  }

  String ssn() {
    return Long.toString(100_000_000 + number * 7);
  }

  List<Ticket> tickets() {
    return IntStream.range(0, 3)
        .mapToObj(i -> new Ticket(3 * number + i, number % 40 + "ABC".substring(i, i + 1), 50 + i))
        .toList();
  }
}
