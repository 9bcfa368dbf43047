package io.twinbase.cli;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** A network between phones and their server, which notes each call and may drop it. */
final class FaultyClientProxy implements AutoCloseable {
  final List<String> calls = new CopyOnWriteArrayList<>();
  volatile Function<String, Fate> fate = call -> Fate.PASSES;
  volatile URI target;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  enum Fate {
    PASSES,
    REQUEST_LOST,
    REPLY_LOST
  }

  FaultyClientProxy(URI target) throws IOException {
    this.target = target;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::relay);
    server.start();
  }

  URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  /** An exception makes the server cut the connection. */
  private void relay(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String call = path.substring(path.lastIndexOf('/') + 1);
    calls.add(call);
    Fate its = fate.apply(call);
    if (its == Fate.REQUEST_LOST) {
      throw new IOException("lost");
    }
    HttpRequest request =
        HttpRequest.newBuilder(target.resolve(path))
            .headers(
                "Authorization",
                exchange.getRequestHeaders().getFirst("Authorization"),
                "Content-Encoding",
                "gzip")
            .POST(HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()))
            .build();
    HttpResponse<byte[]> response =
        client.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray()).join();
    if (its == Fate.REPLY_LOST) {
      throw new IOException("lost");
    }
    exchange.getResponseHeaders().add("Connection", "close");
    exchange.sendResponseHeaders(response.statusCode(), response.body().length);
    try (exchange) {
      exchange.getResponseBody().write(response.body());
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
