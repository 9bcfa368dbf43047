package io.twinbase.mongodb;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoConnectionPoolClearedException;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.WriteError;
import io.twinbase.core.Problem;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.util.function.Supplier;

/** Turns the driver's exceptions into Twinbase's. */
record MongoErrorTranslator(StoreSettings settings) {
  private static final int UNAUTHORIZED = 13;
  private static final int WRITE_CONFLICT = 112;
  private static final int LOCK_TIMEOUT = 24;
  private static final int TOO_LARGE_FOR_CACHE = 388;
  private static final int DUPLICATE_KEY = 11000;
  private static final int FAILED_VALIDATION = 121;
  private static final int SNAPSHOT_TOO_OLD = 239;
  private static final int SNAPSHOT_UNAVAILABLE = 246;

  <T> T call(Supplier<T> action) {
    try {
      return action.get();
    } catch (MongoException e) {
      throw problem(e);
    }
  }

  /** Runs a read in a snapshot, which a collection cannot serve if it was altered since. */
  <T> T inSnapshot(Supplier<T> action) {
    try {
      return action.get();
    } catch (MongoException e) {
      if (e.getCode() == SNAPSHOT_TOO_OLD || e.getCode() == SNAPSHOT_UNAVAILABLE) {
        throw new StoreRefusedException(
            StoreRefusedException.Kind.BUSY, "the server cannot read it from the snapshot");
      }
      throw problem(e);
    }
  }

  /** Returns the refusal of one write of a bulk. */
  StoreRefusedException refusal(WriteError error) {
    return new StoreRefusedException(
        error.getCode() == DUPLICATE_KEY
            ? StoreRefusedException.Kind.BLOCKED
            : StoreRefusedException.Kind.MISFIT,
        displayMessage(error));
  }

  /**
   * Runs an action in a transaction before its commit, where an error from the server means that
   * nothing has been committed.
   */
  <T> T inTransaction(Supplier<T> action) {
    try {
      return action.get();
    } catch (MongoException e) {
      if (e instanceof MongoBulkWriteException bulk && !bulk.getWriteErrors().isEmpty()) {
        throw refusal(bulk.getWriteErrors().get(0));
      }
      if (e.getCode() == TOO_LARGE_FOR_CACHE) {
        throw new StoreRefusedException(
            StoreRefusedException.Kind.MISFIT, "the write does not fit in the server's cache");
      }
      if (e.getCode() == WRITE_CONFLICT || e.getCode() == LOCK_TIMEOUT) {
        throw new StoreRefusedException(
            StoreRefusedException.Kind.BUSY, "another transaction is writing it");
      }
      throw problem(e);
    }
  }

  /**
   * Returns the text to show for a write error, without values if the store hides them. A duplicate
   * key error quotes the key, and some index errors quote the whole document.
   */
  private String displayMessage(WriteError error) {
    String message = error.getMessage();
    if (error.getCode() == DUPLICATE_KEY && settings.hidesValues()) {
      return message.replaceFirst("(?s) dup key:.*", "");
    }
    return error.getCode() == FAILED_VALIDATION
        ? message
        : settings.withoutValues(message, "error " + error.getCode());
  }

  Problem problem(MongoException e) {
    String store = "Store " + settings.name();
    if (e instanceof MongoSecurityException) {
      return Problem.setup(
          store + " refused the login.", "Check the user, password and authSource in its URL.", e);
    } else if (e.getCode() == UNAUTHORIZED) {
      return lacksPrivilege("the server refused a command");
    } else if (e instanceof MongoTimeoutException
        || e instanceof MongoSocketException
        || e instanceof MongoConnectionPoolClearedException) {
      return Problem.unreachable(
          store
              + " cannot be reached: no primary answers at "
              + settings.url().address().replaceFirst("/.*", "")
              + ".",
          "Check that the server is running, and that the host, port and TLS options in the store's"
              + " URL are correct.",
          e);
    }
    String message =
        e instanceof MongoCommandException command ? command.getErrorMessage() : e.getMessage();
    return Problem.unreachable(
        store + " failed: " + message + ".", "Run 'twinbase check', and see the server's log.", e);
  }

  Problem lacksPrivilege(String detail) {
    return Problem.setup(
        "Store " + settings.name() + " lacks a privilege: " + detail + ".",
        "Log in as a user with the readWrite role on its database; a one-way source needs only"
            + " read.");
  }
}
