package io.twinbase.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class MysqlServerVersionTest {
  @ParameterizedTest
  @CsvSource({
    "5.7.44-log, MySQL 5.7, false",
    "8.0.33, MySQL 8.0, true",
    "9.6.0, MySQL 9.6, true",
    "10.4.34-MariaDB-log, MariaDB 10.4, false",
    "10.5.23-MariaDB-0+deb11u1-log, MariaDB 10.5, true",
    "5.5.5-10.11.6-MariaDB, MariaDB 10.11, true",
    "11.0.2-MariaDB, MariaDB 11.0, true"
  })
  void isSupportedFromMySql80AndMariaDb105(String text, String series, boolean supported) {
    MysqlServerVersion version = MysqlServerVersion.parse(text);
    assertThat(version).hasToString(series);
    assertThat(version.isSupported()).isEqualTo(supported);
  }
}
