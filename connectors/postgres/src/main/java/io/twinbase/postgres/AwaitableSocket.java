package io.twinbase.postgres;

import java.io.IOException;
import java.io.PushbackInputStream;
import java.net.Socket;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A socket on which the reading thread can wait for input without consuming it. The driver either
 * polls a replication stream for a millisecond at a time, or blocks with a lock that keeps other
 * threads from sending status updates. Waiting below the driver does neither, with or without TLS.
 */
final class AwaitableSocket extends Socket {
  private @Nullable PushbackInputStream input;

  @Override
  public synchronized PushbackInputStream getInputStream() throws IOException {
    if (input == null) {
      input = new PushbackInputStream(super.getInputStream());
    }
    return input;
  }

  /** Returns once a byte has arrived, the connection has ended, or the time is up. */
  void awaitInput(Duration longest) {
    try {
      int usualTimeout = getSoTimeout();
      setSoTimeout((int) longest.toMillis());
      try {
        int next = getInputStream().read();
        if (next >= 0) {
          getInputStream().unread(next);
        }
      } finally {
        setSoTimeout(usualTimeout);
      }
    } catch (IOException timedOutOrBroken) {
      // The driver's next read reports a broken connection.
    }
  }
}
