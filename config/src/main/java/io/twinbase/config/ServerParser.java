package io.twinbase.config;

import io.twinbase.core.Problem;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses the {@code server} section of the configuration. */
final class ServerParser {
  static final List<String> KEYS = List.of("listen", "tokens", "hosts", "tls");
  static final List<String> TOKEN_KEYS = List.of("token", "read_only");
  static final List<String> TLS_KEYS = List.of("certificate", "key");

  // A token must be too long to guess, and valid in an HTTP header.
  private static final Pattern SECRET = Pattern.compile("[!-~]{16,512}");
  private static final Pattern HOST = Pattern.compile("[\\w.-]+");

  private ServerParser() {}

  static ServerSpec parse(YamlNode yaml, Path directory) {
    yaml.allowing("'server'", KEYS);
    Map<String, ServerSpec.Token> tokens = new LinkedHashMap<>();
    for (YamlNode entry : yaml.entriesOf("tokens")) {
      ServerSpec.Token token = token(entry);
      ServerSpec.Token twin = tokens.put(token.secret().text(), token);
      if (twin != null) {
        throw entry
            .key()
            .problem(
                "Tokens " + twin.name() + " and " + token.name() + " are the same.",
                "Give each its own, so that the log can tell who acted.");
      }
    }
    List<ConfigToken> hosts = yaml.tokensOf("hosts");
    if (!hosts.isEmpty() && tokens.isEmpty()) {
      throw hosts
          .get(0)
          .problem(
              "Under another host's name, others can reach the control room.", "Add 'tokens'.");
    }
    return new ServerSpec(
        yaml.find("listen")
            .map(YamlNode::token)
            .map(word -> ListenAddress.parse(word.text(), word::problem))
            .orElse(null),
        List.copyOf(tokens.values()),
        hosts.stream().map(ServerParser::host).toList(),
        yaml.find("tls").map(tls -> tls(tls, directory)).orElse(null));
  }

  /**
   * Parses one token. After a typing error any word here may be the secret, so no message quotes a
   * word.
   */
  private static ServerSpec.Token token(YamlNode yaml) {
    String fix =
        "Write NAME: SECRET, or NAME: {token: SECRET, read_only: true}. Make one with 'openssl rand"
            + " -hex 24'.";
    ServerSpec.Token token;
    try {
      ConfigToken given =
          yaml.isMap()
              ? yaml.allowing("a token", TOKEN_KEYS).require("token", fix).token()
              : yaml.token();
      token =
          new ServerSpec.Token(
              yaml.key().text(),
              given.withText(given.text().strip()),
              yaml.isMap() && yaml.flagOf("read_only"));
    } catch (Problem quoting) {
      throw yaml.key().problem("A token is malformed.", fix);
    }
    if (!SECRET.matcher(token.secret().text()).matches()) {
      throw yaml.key()
          .problem("A token must be 16 to 512 characters of ASCII, without spaces.", fix);
    }
    return token;
  }

  private static String host(ConfigToken host) {
    if (!HOST.matcher(host.text()).matches()) {
      throw host.problem(
          "'" + host.text() + "' is no host's name.",
          "Write it without scheme, port or star, as in sync.example.com.");
    }
    return host.text().toLowerCase(Locale.ROOT);
  }

  private static ServerSpec.Tls tls(YamlNode yaml, Path directory) {
    yaml.allowing("'tls'", TLS_KEYS);
    return new ServerSpec.Tls(file(yaml, "certificate", directory), file(yaml, "key", directory));
  }

  private static Path file(YamlNode tls, String key, Path directory) {
    ConfigToken path = tls.require(key, "Name its PEM file.").token();
    if (path.text().contains("-----")) {
      throw path.problem("'" + key + "' holds PEM text.", "Give the path of its file instead.");
    }
    return directory.resolve(path.text());
  }
}
