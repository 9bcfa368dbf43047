package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import io.twinbase.spi.StoreSettings;
import java.io.IOException;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.client.tls.MariaDbX509DeferredIdentityTrustManager;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.export.SslMode;
import org.mariadb.jdbc.plugin.TlsSocketPlugin;
import org.mariadb.jdbc.plugin.tls.TlsSocketPluginLoader;

/**
 * Applies the URL's TLS options to the binlog client, which is a separate library from the JDBC
 * driver.
 */
final class BinlogTlsConfigurer {
  static final String CA_OPTION = "serverSslCert";
  private static final Pattern LIST_SEPARATOR = Pattern.compile("[,;\\s]+");

  private BinlogTlsConfigurer() {}

  static void requireConsistentOptions(StoreSettings settings, Configuration driver) {
    String secure = "sslMode=verify-full&" + CA_OPTION + "=FILE";
    if (driver.sslMode() == SslMode.DISABLE) {
      settings.rejectIneffectiveTlsOptions(secure);
    } else if (driver.sslMode() == SslMode.TRUST
        && (driver.serverSslCert() != null || driver.trustStore() != null)) {
      throw settings.ineffectiveTlsOption(secure);
    } else if (settings.url().options().containsKey("sslmode")
        && Stream.of("trustServerCertificate", "disableSslHostnameVerification")
            .anyMatch(driver.nonMappedOptions()::containsKey)) {
      // The driver reads trustServerCertificate and disableSslHostnameVerification only together
      // with useSsl, and then overrides sslMode.
      throw settings.ineffectiveTlsOption(secure);
    }
  }

  static void secure(BinaryLogClient client, Configuration driver) throws SQLException {
    if (driver.sslMode() == SslMode.DISABLE) {
      return;
    }
    HostAddress address = driver.addresses().get(0);
    SSLSocketFactory sockets = sockets(driver, address);
    client.setSSLMode(driver.sslMode() == SslMode.ALLOW ? SSLMode.PREFERRED : SSLMode.REQUIRED);
    client.setSslSocketFactory(
        plain -> {
          try {
            SSLSocket socket =
                (SSLSocket) sockets.createSocket(plain, address.host, address.port, true);
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm(
                driver.sslMode() == SslMode.VERIFY_FULL ? "HTTPS" : null);
            if (driver.enabledSslProtocolSuites() != null) {
              parameters.setProtocols(LIST_SEPARATOR.split(driver.enabledSslProtocolSuites()));
            }
            if (driver.enabledSslCipherSuites() != null) {
              parameters.setCipherSuites(LIST_SEPARATOR.split(driver.enabledSslCipherSuites()));
            }
            socket.setSSLParameters(parameters);
            return socket;
          } catch (IOException e) {
            throw (SocketException) new SocketException(e.getMessage()).initCause(e);
          }
        });
  }

  private static SSLSocketFactory sockets(Configuration driver, HostAddress address)
      throws SQLException {
    TlsSocketPlugin plugin = TlsSocketPluginLoader.get(driver.tlsSocketType());
    ExceptionFactory faults = new ExceptionFactory(driver, address);
    TrustManager[] trust = plugin.getTrustManager(driver, faults, address);
    // The deferred trust manager accepts any certificate, and leaves the check to the driver's
    // login. The JVM's trust manager is used instead.
    boolean deferred =
        Stream.of(trust).anyMatch(MariaDbX509DeferredIdentityTrustManager.class::isInstance);
    return TlsSocketPlugin.newSslSocketFactory(
        plugin.getKeyManager(driver, faults), deferred ? null : trust, faults);
  }
}
