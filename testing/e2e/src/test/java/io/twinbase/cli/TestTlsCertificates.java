package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/**
 * Two authorities, and what one has signed for a server at 127.0.0.1 and for a client. The JDK's
 * keytool makes them.
 */
final class TestTlsCertificates {
  static final String PASSWORD = "changeit";
  private static Path store;

  private TestTlsCertificates() {}

  /**
   * Writes {@code ca.pem}, {@code stranger.pem}, {@code server.pem} and {@code client.pem}; the
   * last two have their keys. And {@code client.p12}.
   */
  static synchronized void writeTo(Path folder) throws Exception {
    if (store == null) {
      store = Files.createTempDirectory(Path.of("target"), "certificates").resolve("all.p12");
      make("ca", "-ext", "bc:c");
      make("stranger", "-ext", "bc:c");
      make("server", "-signer", "ca", "-ext", "san=ip:127.0.0.1");
      make("client", "-signer", "ca");
    }
    char[] password = PASSWORD.toCharArray();
    KeyStore all = KeyStore.getInstance(store.toFile(), password);
    for (String name : List.of("ca", "stranger", "server", "client")) {
      Files.writeString(
          folder.resolve(name + ".pem"),
          pem("CERTIFICATE", all.getCertificate(name).getEncoded())
              + (name.matches("server|client")
                  ? pem("PRIVATE KEY", all.getKey(name, password).getEncoded())
                  : ""));
    }
    for (String other : List.of("ca", "stranger", "server")) {
      all.deleteEntry(other);
    }
    try (OutputStream out = Files.newOutputStream(folder.resolve("client.p12"))) {
      all.store(out, password);
    }
  }

  private static void make(String name, String... options) throws Exception {
    Stream<String> command =
        Stream.of(
            System.getProperty("java.home") + "/bin/keytool",
            "-J-XX:TieredStopAtLevel=1",
            "-genkeypair",
            "-keyalg",
            "EC",
            "-alias",
            name,
            "-dname",
            "CN=" + name + ", O=" + name,
            "-startdate",
            "-1d",
            "-keystore",
            store.toString(),
            "-storepass",
            PASSWORD);
    Process keytool =
        new ProcessBuilder(Stream.concat(command, Stream.of(options)).toList())
            .redirectErrorStream(true)
            .start();
    String said = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(said).isZero();
  }

  private static String pem(String label, byte[] content) {
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
        .formatted(label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content));
  }
}
