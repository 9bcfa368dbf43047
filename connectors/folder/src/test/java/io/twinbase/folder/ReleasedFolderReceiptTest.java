package io.twinbase.folder;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The files that commit b4b79cc left for a batch which updates items 1 and 2, and deletes item 3.
 */
final class ReleasedFolderReceiptTest {
  private static final Dataset ITEMS = new Dataset("items", List.of(TestValues.integer("id")));
  private static final byte[] BODY = {0, -1, 7};
  private static final String IN_DOUBT =
      """
      #Fri Jan 01 22:29:52 UTC 2027
      batch=2
      format=1
      epoch=1
      collection=items
      body=AP8H
      steps=1.json/b96fc1ce16fc6c2535665a10f8fce7fc1b30e51d55e2e55bbd0f9fbccf9e03f3/false\\n\
      2.json/8a1dd58992a7403c713ec21c53e42025872cefd3565287413996098f201c0242/false\\n\
      3.json/2a79572ef30635a7a464a3551b44aee3c456a9e4d2933c9e2cb4100cdf644786/true
      """;
  private static final String FINISHED = IN_DOUBT + "missed=1\n";
  private static final String THEIRS = "{\"note\": \"theirs\"}";

  @TempDir Path root;

  private DocumentStore open() {
    return new FolderStore(
        new StoreSettings("docs", StoreUrl.parse("folder:.").orElseThrow(), root, "w"));
  }

  private static String item(int id, String note) {
    return "{\n  \"_id\": " + id + ",\n  \"note\": \"" + note + "\"\n}\n";
  }

  private void write(String file, String content) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), content);
  }

  private static Properties properties(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    return properties;
  }

  @Test
  void aBatchInDoubtIsResolved() throws IOException {
    // The process was halted after it had moved item 2 aside, and before it linked the new file.
    write(".twinbase/w.receipt", IN_DOUBT);
    write(".twinbase/w.batches/2/0.old", item(1, "old"));
    write(".twinbase/w.batches/2/1.new", item(2, "new"));
    write(".twinbase/w.batches/2/1.old", item(2, "old"));
    write(".twinbase/w.batches/2/2.new", "");
    write("items/1.json", item(1, "new"));
    write("items/3.json", item(3, "old"));

    try (DocumentStore store = open()) {
      assertThat(store.fence()).isEqualTo(new BatchReceipt(2, new Value.Bytes(BODY), Set.of(1, 2)));
    }

    assertThat(FolderStore.list(root.resolve("items")))
        .map(name -> Files.readString(root.resolve("items").resolve(name)))
        .containsExactly(item(1, "new"), item(2, "old"), item(3, "old"));
    assertThat(root.resolve(".twinbase/w.batches")).isEmptyDirectory();
  }

  @Test
  void aFinishedBatchIsReported() throws IOException {
    write(".twinbase/w.receipt", FINISHED);
    write(".twinbase/w.batches/2/0.old", item(1, "old"));
    write(".twinbase/w.batches/2/1.new", item(2, "new"));
    write(".twinbase/w.batches/2/2.old", item(3, "old"));
    write("items/1.json", item(1, "new"));
    write("items/2.json", THEIRS);

    try (DocumentStore store = open()) {
      assertThat(store.fence()).isEqualTo(new BatchReceipt(2, new Value.Bytes(BODY), Set.of(1)));
    }

    assertThat(FolderStore.list(root.resolve("items"))).containsExactly("1.json", "2.json");
  }

  @Test
  void theSameBatchStillLeavesTheSameReceipt() throws IOException {
    for (int id = 1; id <= 3; id++) {
      write("items/" + id + ".json", item(id, "old"));
    }
    try (DocumentStore store = open()) {
      store.fence();
      DocumentStore.Writes writes = store.begin(ITEMS);
      writes.read(List.of(Key.of(1), Key.of(2), Key.of(3)));
      writes.put(Key.of(1), TestValues.json("{'note': 'new'}"));
      writes.put(Key.of(2), TestValues.json("{'note': 'new'}"));
      writes.delete(Key.of(3));
      write("items/2.json", THEIRS);
      writes.commit(2, BODY);
    }

    assertThat(properties(Files.readString(root.resolve(".twinbase/w.receipt"))))
        .isEqualTo(properties(FINISHED));
  }
}
