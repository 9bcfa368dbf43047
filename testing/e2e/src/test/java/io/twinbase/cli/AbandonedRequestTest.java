package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A process that is killed leaves its request behind. */
final class AbandonedRequestTest extends TrashScenario {
  @Test
  void theNextCommandDropsIt() {
    begin(SCHEMA, ORDERS);
    String request = ".twinbase/test.requests/1.request";
    project.write(request, "[\"ann\", \"SERVER\", \"restore\", \"1\"]");

    project.sync();

    assertThat(project.home.resolve(request)).doesNotExist();
  }
}
