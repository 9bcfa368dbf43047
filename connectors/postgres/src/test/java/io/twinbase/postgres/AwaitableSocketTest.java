package io.twinbase.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;

final class AwaitableSocketTest {
  @Test
  void aWaitConsumesNothingAndReportsTheEndOfTheConnection() throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        AwaitableSocket socket = new AwaitableSocket()) {
      socket.connect(listener.getLocalSocketAddress());
      socket.setSoTimeout(1);
      try (Socket server = listener.accept()) {
        assertThat(socket.awaitInput(Duration.ofMillis(1))).isTrue();
        server.getOutputStream().write(7);
        assertThat(socket.awaitInput(Duration.ofMinutes(1))).isTrue();
        byte[] received = new byte[10];
        assertThat(socket.getInputStream().read(received)).isOne();
        assertThat(received).startsWith(7);
      }
      assertThat(socket.awaitInput(Duration.ofMinutes(1))).isFalse();
      assertThat(socket.getSoTimeout()).isOne();
    }
  }
}
