package io.twinbase.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class PostgresTransactionSnapshotTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          10:14:10,12 | 11 | true
          10:14:10,12 | 12 | false
          10:14: | 14 | false
          8589934590:8589934595:8589934594 | -3 | true
          8589934590:8589934595:8589934594 | 1 | true
          8589934590:8589934595:8589934594 | 2 | false
          8589934590:8589934591: | 3 | false
          """)
  void anIdIsWidenedAcrossAWrap(String snapshot, int xid, boolean seen) {
    assertThat(PostgresTransactionSnapshot.parse(snapshot).sees(xid)).isEqualTo(seen);
  }
}
