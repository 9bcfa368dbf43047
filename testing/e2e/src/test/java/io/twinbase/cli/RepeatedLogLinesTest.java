package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A flood of similar log lines is replaced by a count. */
class RepeatedLogLinesTest {
  @ParameterizedTest
  @CsvSource({"text,similar lines)", "json,\"omitted\":"})
  void aCommandWritesItsSummaryBeforeItEnds(String format, String summary, @TempDir Path home)
      throws Exception {
    try (CliProjectFixture project = new CliProjectFixture(home)) {
      project.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n < 0))");
      IntStream.range(0, 40).forEach(id -> project.save("t/" + id, "{'n': 1}"));
      project.configure(
          "{shop: 'sqlite:shop.db', docs: 'folder:docs'}", "t: {between: [shop.t, docs.t]}");

      assertThat(project.start("sync", "--log-format", format).waitFor()).isEqualTo(1);

      assertThat(project.read("log").lines().filter(line -> line.contains("WARN")))
          .hasSize(RepeatLimitingAppender.LINES_PER_PERIOD + 1)
          .last()
          .asString()
          .contains(summary);
    }
  }
}
