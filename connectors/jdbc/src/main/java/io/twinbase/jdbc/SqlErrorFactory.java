package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.io.IOException;
import java.sql.SQLException;

/** The words in which the errors of any SQL store are told. */
public record SqlErrorFactory(StoreSettings settings, SQLException error, String said) {
  public StoreRefusedException busy() {
    return new StoreRefusedException(
        StoreRefusedException.Kind.BUSY, "another transaction holds its lock");
  }

  public StoreRefusedException blocked() {
    return new StoreRefusedException(
        StoreRefusedException.Kind.BLOCKED, withoutValues(), settings.hidesValues());
  }

  public StoreRefusedException invalidData() {
    return new StoreRefusedException(
        StoreRefusedException.Kind.MISFIT, withoutValues(), settings.hidesValues());
  }

  private String withoutValues() {
    return settings.withoutValues(
        said,
        "error "
            + error.getErrorCode()
            + ", "
            + SqlStateDescriptions.describe(String.valueOf(error.getSQLState())));
  }

  public Problem login() {
    return setup("refused the login", "Check the user and password in its URL.");
  }

  public Problem privilege(String grants) {
    return setup("lacks a privilege", grants);
  }

  public Problem readOnly() {
    return setup("is read-only", "Point its URL at the primary server.");
  }

  public Problem setup(String what, String fix) {
    return Problem.setup("Store " + settings.name() + " " + what + ": " + said + ".", fix, error);
  }

  /** All but errors of syntax and access, which are about names, may come from a trigger. */
  private boolean isAboutValues() {
    return !String.valueOf(error.getSQLState()).startsWith("42");
  }

  /** For an error of which nothing is known but its SQL state. */
  public Problem failure() {
    String store = "Store " + settings.name();
    return String.valueOf(error.getSQLState()).startsWith("08")
            || error.getCause() instanceof IOException
        ? Problem.unreachable(
            store + " cannot be reached: " + said + ".",
            "Check that the server is running, and the host and port in its URL.",
            error)
        : Problem.unreachable(
            store + " failed: " + (isAboutValues() ? withoutValues() : said) + ".",
            "Run 'twinbase check', and see the server's error log.",
            error);
  }
}
