package io.twinbase.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests Microsoft's own driver, as far as that is possible without a server. */
final class SqlServerDriverTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "sqlserver://app:s3cret@127.0.0.1:PORT/shop?loginTimeout=1",
        "jdbc:sqlserver://127.0.0.1:PORT;databaseName=shop;user=app;password={s3cret;@}}};loginTimeout=1"
      })
  void aServerThatIsDownIsUnreachableAndNoPasswordShows(String url) throws IOException {
    try (Socket unheard = new Socket()) {
      unheard.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      StoreUrl parsed =
          StoreUrl.parse(url.replace("PORT", Integer.toString(unheard.getLocalPort())))
              .orElseThrow();
      assertThatThrownBy(
              () ->
                  new SqlServerConnector()
                      .open(new StoreSettings("shop", parsed, Path.of("."), "w")))
          .hasMessageContaining("cannot be reached")
          .hasMessageNotContaining("s3cret");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "437", "850", "874", "932", "936", "949", "950", "1250", "1251", "1252", "1253", "1254", "1255",
    "1256", "1257", "1258"
  })
  void everyCodePageOfACollationIsKnown(int page) {
    Column column =
        new Column(
            "c",
            new ColumnType.Characters(9),
            new SqlServerDeclaredType("varchar", "x", page, "").text(),
            true,
            false,
            false);
    assertThat(SqlServerTypeMapper.parameter(new Value.Text("a"), column)).isEqualTo("a");
    assertThatThrownBy(() -> SqlServerTypeMapper.parameter(new Value.Text("🍵"), column))
        .isInstanceOf(ValueMismatchException.class);
  }
}
