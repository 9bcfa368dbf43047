package io.twinbase.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.StoreUrl;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class UrlPasswordLeakDetectorTest {
  private static Optional<String> find(String url) {
    return UrlPasswordLeakDetector.find(url, StoreUrl.parse(url).orElseThrow());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sqlserver://app:secret/shop",
        "mysql://app:12secret",
        "mysql://app:12/secret?secret@db/shop",
        "mysql:/app:secret@db/shop",
        "postgresql:app:secret@db/shop",
        "mongodb:///app:secret@db/shop",
        "mysql://db/shop;user=app;password=secret",
        "postgresql://db/shop?password=a&secret",
        "mysql://db/shop?keyStorePassword=a&secret&x=1"
      })
  void aPasswordThatStaysInTheAddressIsFound(String url) {
    assertThat(find(url)).get().asString().doesNotContain("secret");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mysql://app:100%/a?b@c&d;password=e@db:3306/shop",
        "postgresql://[::1]:5432/shop?password=a@b&ApplicationName=me@home",
        "mongodb://a:1,b:2/shop?replicaSet=rs0",
        "couchbase://db:11210=kv/shop",
        "jdbc:sqlserver://db\\one:1433;databaseName=shop;password={a&b}",
        "jdbc:oracle:thin:app/secret@db:1521:ods",
        "jdbc:oracle:thin:@tcps://db:2484/ods",
        "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=::1)))",
        "sqlite:me@home/shop.db",
        "gtm:ssh -o ProxyJump=gate:22 app@db mumps"
      })
  void aWellFormedUrlPasses(String url) {
    assertThat(find(url)).isEmpty();
  }
}
