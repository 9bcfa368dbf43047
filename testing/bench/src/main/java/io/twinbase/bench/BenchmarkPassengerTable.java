package io.twinbase.bench;

import java.util.SplittableRandom;
import java.util.UUID;

/** A table or collection of passengers. */
record BenchmarkPassengerTable(String name, Model model) {
  enum Model {
    FLAT,
    UUID,
    /** Each passenger has three tickets, as rows of a second table or as an array. */
    NESTED,
    /**
     * Documents have ObjectIds, and rows have generated keys, so passengers are found by their SSN.
     */
    OBJECTID;

    @Override
    public String toString() {
      return switch (this) {
        case UUID -> "UUID keys";
        case OBJECTID -> "ObjectIds";
        case FLAT -> "flat";
        case NESTED -> "nested";
      };
    }
  }

  boolean isNested() {
    return model == Model.NESTED;
  }

  boolean generatesKeys() {
    return model == Model.OBJECTID;
  }

  String tickets() {
    return name + "_ticket";
  }

  /**
   * Returns a passenger's key. UUID keys are scattered like random UUIDs, but are the same in every
   * run.
   */
  Object keyOf(BenchmarkPassengerRecord passenger) {
    if (generatesKeys()) {
      return passenger.ssn();
    } else if (model != Model.UUID) {
      return passenger.number();
    }
    SplittableRandom random = new SplittableRandom(passenger.number());
    // Set the version and variant bits of a random UUID, because MariaDB rejects some other values.
    return new UUID(
            (random.nextLong() & ~0xf000L) | 0x4000, (random.nextLong() >>> 2) | Long.MIN_VALUE)
        .toString();
  }
}
