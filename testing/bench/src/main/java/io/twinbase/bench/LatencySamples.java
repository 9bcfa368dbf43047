package io.twinbase.bench;

import java.util.ArrayList;
import java.util.List;

/** A list of measured durations in milliseconds. */
record LatencySamples(List<Double> millis) {
  LatencySamples() {
    this(new ArrayList<>());
  }

  void time(Runnable work) {
    millis.add(1000 * ReplicationBenchmarkFixture.seconds(work));
  }

  double percentile(int percent) {
    return millis.stream().sorted().toList().get((millis.size() - 1) * percent / 100);
  }
}
