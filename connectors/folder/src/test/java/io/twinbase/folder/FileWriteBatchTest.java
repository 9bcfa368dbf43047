package io.twinbase.folder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A crash between any two steps of a swap, played by leaving the files as that step would. */
final class FileWriteBatchTest {
  private static final ConditionalFileWrite SWAP =
      new ConditionalFileWrite(
          "1.json", new Value.Bytes("old".getBytes(UTF_8)), new Value.Bytes("new".getBytes(UTF_8)));

  private Path target;
  private Path staged;
  private Path aside;
  private FileWriteBatch batch;

  @BeforeEach
  void stage(@TempDir Path home) throws IOException {
    batch =
        new FileWriteBatch(
            home.resolve("work"), home.resolve("items"), List.of(FileWriteBatch.Step.of(SWAP)));
    batch.stage(List.of(SWAP));
    target = Files.writeString(home.resolve("items/1.json"), "old");
    staged = home.resolve("work/0.new");
    aside = home.resolve("work/0.old");
  }

  @Test
  void beforeAnyStepItIsMissed() throws IOException {
    assertThat(batch.recover()).containsExactly(0);
    assertThat(target).hasContent("old");
  }

  @Test
  void withTheOldFileAsideItIsMissedAndTheFileReturns() throws IOException {
    Files.move(target, aside);
    assertThat(batch.recover()).containsExactly(0);
    assertThat(target).hasContent("old");
  }

  @Test
  void withTheOldFileAsideAndANewSaveItIsMissed() throws IOException {
    Files.move(target, aside);
    Files.setLastModifiedTime(staged, FileTime.from(Instant.now().plusSeconds(60)));
    Files.writeString(target, "saved");
    assertThat(batch.recover()).containsExactly(0);
    assertThat(target).hasContent("saved");
  }

  @Test
  void onceLinkedItHasLanded() throws IOException {
    Files.move(target, aside);
    Files.createLink(target, staged);
    assertThat(batch.recover()).isEmpty();
    assertThat(target).hasContent("new");
  }

  @Test
  void onceLinkedItHasLandedEvenIfAnEditorReplacedItLater() throws IOException {
    Files.setLastModifiedTime(staged, FileTime.from(Instant.now().minusSeconds(60)));
    Files.move(target, aside);
    Files.createLink(target, staged);
    Files.move(
        Files.writeString(target.resolveSibling("draft"), "saved"),
        target,
        StandardCopyOption.REPLACE_EXISTING);
    assertThat(batch.recover()).isEmpty();
    assertThat(target).hasContent("saved");
  }
}
