package io.twinbase.postgres;

import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.FeedEvent;
import java.util.List;

/**
 * The logical decoding message with which this sync's transactions begin, so that a journal can
 * tell them from an application's transactions even after a restart. Unlike a replication origin, a
 * message needs no privilege.
 *
 * @param writer the name of the sync, which is the message's content
 * @param enabled whether messages are written, and requested from the server
 */
record OwnTransactionWalMarker(String writer, boolean enabled) {
  static final OwnTransactionWalMarker NONE = new OwnTransactionWalMarker("", false);

  private static final String PREFIX = "twinbase";
  private static final int FIRST_VERSION_TO_SEND_MESSAGES = 14;

  static OwnTransactionWalMarker of(String writer, SqlConnection sql) {
    return new OwnTransactionWalMarker(
        writer, PostgresConnectionFactory.majorVersion(sql) >= FIRST_VERSION_TO_SEND_MESSAGES);
  }

  void emit(SqlConnection sql) {
    if (enabled) {
      sql.query(
          "SELECT pg_logical_emit_message(true, ?::text, ?::text)",
          List.of(PREFIX, writer),
          row -> row.getString(1));
    }
  }

  boolean matches(String prefix, String content) {
    return prefix.equals(PREFIX) && content.equals(writer);
  }

  /** The author of a transaction that does not have the message. */
  FeedEvent.Author defaultAuthor() {
    return enabled ? FeedEvent.Author.APPLICATION : FeedEvent.Author.UNKNOWN;
  }

  /** Returns the pgoutput option that requests messages, if they are enabled. */
  String streamOption() {
    return enabled ? ", messages 'true'" : "";
  }
}
