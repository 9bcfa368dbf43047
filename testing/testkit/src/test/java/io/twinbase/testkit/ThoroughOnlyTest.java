package io.twinbase.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

final class ThoroughOnlyTest {
  private static final List<String> RAN = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({"false, POSTGRES", "true, POSTGRES MYSQL whole"})
  void onlyAThoroughRunIncludesTheMarkedCases(String thorough, String expected) {
    RAN.clear();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(MarkedCases.class))
                .configurationParameter("thorough", thorough)
                .build());

    assertThat(RAN).containsExactlyInAnyOrder(expected.split(" ", -1));
  }

  /** Surefire does not run a static nested class by itself. */
  static final class MarkedCases {
    @Test
    @ThoroughOnly
    void whole() {
      RAN.add("whole");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MYSQL"})
    @ThoroughOnly(on = SharedTestServers.MYSQL)
    void onEachServer(SharedTestServers server) {
      RAN.add(server.name());
    }
  }
}
