package io.twinbase.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.VersionField;
import io.twinbase.core.value.Value;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Which writes raise a document's optimistic-lock counter from 7. {@link MergeFixture} explains the
 * tables.
 */
final class DocumentVersionIncrementerTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''          | shop a=5                                                       | 7 | 8
          ''          | shop lines[1].qty=5                                            | 8 | 8
          ''          | shop lines[2].qty=2                                            | 8 | 8
          ''          | shop -lines[1]                                                 | 8 | 8
          ''          | shop delete; shop a=5                                          | 8 | 8
          a=read_only | shop a=5                                                       | 7 | 7
          ''          | trigger shop lines[1].sku=new; docs a=3; read docs; write shop | 7 | 7
          """)
  void mongoosesCounterGuardsArraysAndADeclaredOneEveryEdit(
      String settings, String history, long ofMongoose, long declared) {
    MergeFixture fixture =
        MergeFixture.inSync("a=0 lines[1].qty=1", settings).play(history + "; read shop");

    assertThat(counterAfterWrite(fixture, VersionField.MONGOOSE))
        .isEqualTo(new Value.Int(ofMongoose));
    assertThat(counterAfterWrite(fixture, new VersionField("v", true)))
        .isEqualTo(new Value.Int(declared));
  }

  private static Value counterAfterWrite(MergeFixture fixture, VersionField counter) {
    Value.Struct document = new Value.Struct(Map.of(counter.name(), new Value.Int(7)));
    return new DocumentVersionIncrementer(
            fixture.mapping().versionedBy(counter), fixture.writePlan("docs"))
        .withNextVersion(document, document, fixture.content("docs"))
        .find(counter.name());
  }
}
