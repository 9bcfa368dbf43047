package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands refuse malformed files and URLs with a clear error that quotes no password. */
class MalformedInputTest {
  @TempDir Path home;

  @Test
  void deeplyNestedJsonIsNotImported() {
    CliProjectFixture project = new CliProjectFixture(home);
    project.write("mappings.json", "[".repeat(20_000) + "]".repeat(20_000));
    assertThat(project.expect(2, "import", home.resolve("mappings.json").toString()).err())
        .contains("nests deeper than 200 levels");
  }

  @Test
  void aUrlThatIsGivenAsAFileIsNotQuoted() {
    String url = "mysql://app:Zq'Zq@127.0.0.1/shop";
    CliProjectFixture project = new CliProjectFixture(home);
    for (List<String> command :
        List.of(List.of("import", url), List.of("check", url), List.of("init", "a", "b", url))) {
      assertThat(project.expect(2, command.toArray(String[]::new)).toString()).doesNotContain("Zq");
    }
  }

  @Test
  void aMistypedUrlIsRefusedBeforeADriverCanQuoteIt() {
    CliProjectFixture project = new CliProjectFixture(home);
    project.configure(
        "{shop: 'mysql://127.0.0.1:1/shop;password=Zq', docs: 'folder:docs'}",
        "m: {between: [shop.a, docs.a]}");
    assertThat(project.expect(2, "check").toString()).contains("no '?'").doesNotContain("Zq");
  }
}
