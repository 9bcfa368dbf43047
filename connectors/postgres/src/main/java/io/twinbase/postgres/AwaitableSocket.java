package io.twinbase.postgres;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A socket on which the reading thread can wait for input without consuming it. The driver either
 * polls a replication stream for a millisecond at a time, or blocks with a lock that keeps other
 * threads from sending status updates. Waiting below the driver does neither, with or without TLS.
 */
final class AwaitableSocket extends Socket {
  private @Nullable BufferedInputStream input;

  /**
   * This stream returns the bytes that it holds without waiting for more, so that a timeout loses
   * none.
   */
  @Override
  public synchronized BufferedInputStream getInputStream() throws IOException {
    if (input == null) {
      input = new BufferedInputStream(super.getInputStream());
    }
    return input;
  }

  /**
   * Waits until a byte has arrived or the time is up, and returns false if the connection has
   * ended.
   */
  boolean awaitInput(Duration longest) {
    try {
      int usualTimeout = getSoTimeout();
      setSoTimeout((int) longest.toMillis());
      try {
        BufferedInputStream in = getInputStream();
        in.mark(1);
        boolean isOpen = in.read() >= 0;
        in.reset();
        return isOpen;
      } finally {
        setSoTimeout(usualTimeout);
      }
    } catch (SocketTimeoutException quiet) {
      return true;
    } catch (IOException broken) {
      return false;
    }
  }
}
