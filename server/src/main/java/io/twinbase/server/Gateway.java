package io.twinbase.server;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.SyncRunner;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.request.Request;
import io.twinbase.spi.ExtensionLoader;
import java.io.PrintWriter;
import java.io.Reader;
import java.util.List;

/**
 * One SQL endpoint over both sides. Its libraries are large, so it is loaded only for a
 * configuration that has one.
 */
public interface Gateway extends AutoCloseable {
  int MOST_CONNECTIONS = 200;
  int MOST_BYTES = 16 << 20;

  /** Found with {@link java.util.ServiceLoader}. */
  interface Provider {
    /** It returns at once, and connects as it is used. */
    Gateway open(SyncRunner runner);

    /** What stands in the way of a gateway, as far as its store can be reached. */
    List<Problem> check(Twinbase twinbase);

    /** Runs statements through the gateway at a URL, and says whether all succeeded. */
    boolean shell(String url, String token, Console console);
  }

  /**
   * Where a shell reads and writes. One that is not {@code interactive} stops at its first error.
   */
  record Console(Reader in, PrintWriter out, PrintWriter err, boolean interactive, boolean json) {}

  static Provider provider() {
    return ExtensionLoader.load("gateway", Provider.class)
        .findFirst()
        .orElseThrow(
            () ->
                Problem.setup(
                    "This installation has no gateway.", "Put back its folder lib/gateway."));
  }

  static List<Problem> check(Twinbase twinbase) {
    return twinbase.config().gateway() == null ? List.of() : provider().check(twinbase);
  }

  /**
   * Answers a request in Avatica's protocol buffers. Many threads call it, and a write may be held
   * in it.
   */
  byte[] answer(byte[] request, String caller, boolean readOnly);

  /** Carries out a migration or a switch. */
  void perform(Request request);

  /** How each table stands, as JSON. */
  Value report();

  @Override
  void close();
}
