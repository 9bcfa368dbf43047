package io.twinbase.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.ConnectionString;
import io.twinbase.core.Problem;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every option of a URL reaches the driver or is refused. None of these tests connects. */
final class MongoUrlOptionCheckerTest {
  private static void check(String options) {
    StoreUrl url = StoreUrl.parse("mongodb://127.0.0.1:1/shop?" + options).orElseThrow();
    MongoUrlOptionChecker.requireEffective(new StoreSettings("docs", url, Path.of(""), "w"));
  }

  @Test
  void theOptionsAreThoseThatTheDriverKnows() throws ReflectiveOperationException {
    Field known = ConnectionString.class.getDeclaredField("ALL_KEYS");
    known.setAccessible(true);
    // The driver renames these two before it consults its list.
    Set<String> deprecated = Set.of("j", "wtimeout");
    assertThat(known.get(null))
        .isEqualTo(
            Stream.concat(
                    MongoUrlOptionChecker.FLAGS.stream(), MongoUrlOptionChecker.OTHERS.stream())
                .filter(option -> !deprecated.contains(option))
                .collect(Collectors.toSet()));
  }

  @Test
  void theUrlThatAtlasPrintsIsAccepted() {
    assertThatCode(() -> check("retryWrites=true&w=majority&appName=Cluster0;authSource=admin"))
        .doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          replicaSett=rs0                      | 'replicaSett', which would have no effect
          tlsCertificateKeyFilePassword=s3cr3t | tls=true
          directConnection=ture                | true or false
          compressors=zstd,zlib                | compressors=zlib
          password=ab&s3cr3t                   | malformed option
          """)
  void anOptionThatCannotTakeEffectIsRefused(String options, String message) {
    assertThatThrownBy(() -> check(options))
        .isInstanceOf(Problem.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("s3cr3t");
  }
}
