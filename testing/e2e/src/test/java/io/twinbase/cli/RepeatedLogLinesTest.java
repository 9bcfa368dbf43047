package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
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
      // Each mapping logs one line about its parked record.
      StringBuilder mappings = new StringBuilder();
      for (int i = 0; i < 2 * RepeatLimitingAppender.LINES_PER_PERIOD; i++) {
        String table = "t" + i;
        project.sql("CREATE TABLE " + table + " (id INTEGER PRIMARY KEY, n INTEGER CHECK (n < 0))");
        project.save(table + "/1", "{'n': 1}");
        mappings.append("%1$s: {between: [shop.%1$s, docs.%1$s]}\n".formatted(table));
      }
      project.configure("{shop: 'sqlite:shop.db', docs: 'folder:docs'}", mappings.toString());
      assertThat(project.start("sync", "--log-format", format).waitFor()).isEqualTo(1);

      assertThat(project.read("log").lines().filter(line -> line.contains("WARN")))
          .hasSize(RepeatLimitingAppender.LINES_PER_PERIOD + 1)
          .last()
          .asString()
          .contains(summary);
    }
  }
}
