package io.twinbase.couchbase;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.couchbase.client.java.kv.MutateInSpec;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Json;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.standin.CouchbaseTestDatabase;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What commit b4b79cc left for a batch which inserts item 4 and updates items 2 and 1. Only the
 * update of item 1 had arrived when the writer was fenced.
 */
final class ReleasedCouchbaseReceiptTest {
  private static final Dataset ITEMS = new Dataset("items", List.of(TestValues.integer("id")));
  private static final String IN_DOUBT =
      """
      {"epoch":"910b6b75-0bfc-432f-9158-930efd0377f6","format":1,"batch":2,"voided":[],\
      "missed":[],"sent":{"aims":[{"id":"4","cas":"0","deletes":false},{"id":"2",\
      "cas":"18f6c5d0984b2cb0","deletes":false},{"id":"1","cas":"18f6c5d0983977c2",\
      "deletes":false}],"collection":"items","mark":"97ab-8ca4fbc63c49",\
      "scope":"t89afd9d1826f"},"body":{"$bytes":"AP8H"}}\
      """;
  private static final String RESOLVED =
      """
      {"epoch":"9244d7f6-bd18-4a8c-95f8-a7ab2d1f84b3","format":1,"batch":2,\
      "voided":[{"at":{"$time":"2027-01-01T22:30:02.973803012Z"},"inserts":{"aims":[{"id":"4",\
      "cas":"0","deletes":false}],"collection":"items","mark":"97ab-8ca4fbc63c49",\
      "scope":"t89afd9d1826f"}}],"missed":[0,1],"sent":null,"body":{"$bytes":"AP8H"}}\
      """;
  private static final BatchReceipt OUTCOME =
      new BatchReceipt(2, new Value.Bytes(new byte[] {0, -1, 7}), Set.of(0, 1));

  private final CouchbaseTestDatabase database = new CouchbaseTestDatabase();

  @AfterEach
  void close() throws IOException {
    database.close();
  }

  /** Saves an item with its proof, and returns its CAS. */
  private long save(String id, String note, String proof) {
    database.save("items", id, "{'note':'" + note + "'}");
    return database
        .collection("items")
        .mutateIn(id, List.of(MutateInSpec.upsert("_twinbase.w", proof).xattr().createPath()))
        .cas();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theBatchIsResolvedAndItsLateInsertIsRemoved(boolean inDoubt) {
    String scope = database.create("items").scopeName();
    database.create("twinbase_receipts");
    save("1", "new", "97ab-8ca4fbc63c49");
    long cas = save("2", "old", "ac75-75d1578a7c2e 8db299faa64c");
    // The server chooses each CAS, and each test has its own scope.
    database.save(
        "twinbase_receipts",
        "_twinbase_receipt::w",
        (inDoubt ? IN_DOUBT : RESOLVED)
            .replace("t89afd9d1826f", scope)
            .replace("18f6c5d0984b2cb0", Long.toHexString(cas)));

    try (DocumentStore store =
        (DocumentStore)
            new CouchbaseConnector()
                .open(
                    new StoreSettings(
                        "docs", StoreUrl.parse(database.url()).orElseThrow(), Path.of("."), "w"))) {
      assertThat(store.fence()).isEqualTo(OUTCOME);
      assertThat(database.collection("items").get("2").cas() != cas)
          .as("the update in flight is aborted")
          .isEqualTo(inDoubt);
      save("4", "new", "97ab-8ca4fbc63c49 9649c64ef0c3");

      assertThat(store.read(ITEMS, List.of(Key.of(1), Key.of(2), Key.of(4))))
          .containsOnlyKeys(Key.of(1), Key.of(2));
      assertThat(database.document("items", "4")).isEqualTo("none");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {IN_DOUBT, RESOLVED})
  void aReceiptIsWrittenAsItWasRead(String released) {
    byte[] json = released.getBytes(UTF_8);

    assertThat(Json.parse(CouchbaseReceiptContent.parse(json).json())).isEqualTo(Json.parse(json));
  }
}
