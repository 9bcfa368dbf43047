package io.twinbase.postgres;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.net.SocketFactory;
import org.postgresql.PGProperty;

/**
 * Gives a replication connection an {@link AwaitableSocket}. The driver creates its socket factory
 * from a class name and a text, so this class is public, and the text identifies the caller.
 */
public final class AwaitableSocketFactory extends SocketFactory {
  private static final Map<String, Consumer<AwaitableSocket>> CALLERS = new ConcurrentHashMap<>();

  private final String caller;

  public AwaitableSocketFactory(String caller) {
    this.caller = caller;
  }

  /**
   * Opens a connection, and reports each socket that the driver creates meanwhile. The connection
   * uses the last of them. There is none if the URL names another socket factory.
   */
  static <T> T connect(
      Properties properties, Function<Properties, T> open, Consumer<AwaitableSocket> sockets) {
    String caller = UUID.randomUUID().toString();
    if (!PGProperty.SOCKET_FACTORY.isPresent(properties)) {
      PGProperty.SOCKET_FACTORY.set(properties, AwaitableSocketFactory.class.getName());
      PGProperty.SOCKET_FACTORY_ARG.set(properties, caller);
    }
    CALLERS.put(caller, sockets);
    try {
      return open.apply(properties);
    } finally {
      CALLERS.remove(caller);
    }
  }

  @Override
  public Socket createSocket() {
    AwaitableSocket socket = new AwaitableSocket();
    CALLERS.getOrDefault(caller, unused -> {}).accept(socket);
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort)
      throws IOException {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort)
      throws IOException {
    throw unconnectedOnly();
  }

  private static IOException unconnectedOnly() {
    return new IOException("The driver is expected to connect its sockets itself");
  }
}
