package io.twinbase.postgres;

import io.twinbase.core.value.Values;
import io.twinbase.jdbc.FeedSelfTestRow;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The self-test of {@link WalFeed}. The receipts table is published and decoded like a mapped
 * table, and only {@link #recognising} tells the heartbeat's row from any other row.
 */
final class WalFeedSelfTest {
  private static final Logger LOG = LoggerFactory.getLogger(WalFeedSelfTest.class);

  private final String store;
  private final SqlConnection sql;
  private final PostgresPublication publication;
  private final FeedSelfTestRow row;
  private final PostgresTableName receipts;
  private boolean advised;

  /** Creates the heartbeat. {@code sql} is the connection of the engine's thread. */
  WalFeedSelfTest(StoreSettings settings, SqlConnection sql, FeedSelfTestRow row) {
    this.sql = sql;
    this.row = row;
    store = settings.name();
    publication = new PostgresPublication(settings, sql);
    receipts = new PostgresTableName(row.schema(), JdbcStore.RECEIPTS.name());
  }

  /** Returns false, and writes nothing, if the receipts table cannot be published. */
  boolean send() {
    if (!publication.lists(receipts) && !publishReceipts()) {
      return false;
    }
    row.write().run();
    return true;
  }

  /**
   * Adds the receipts table to the publication. This happens late, because fencing creates the
   * table after the feed has opened.
   */
  private boolean publishReceipts() {
    if (publication.id() == 0 || sql.number("SELECT to_regclass(?)::oid", receipts.sql()) == 0) {
      return false;
    } else if (!publication.mayAdd(receipts)) {
      if (!advised) {
        LOG.info(
            "Store {}: the self-test of the change feed is off. To turn it on, run as an"
                + " administrator: {};",
            store,
            addition());
      }
      advised = true;
      return false;
    }
    try {
      sql.execute("BEGIN; SET LOCAL lock_timeout = '200ms'; " + addition() + "; COMMIT");
    } catch (RuntimeException e) {
      sql.rollback();
      throw e;
    }
    return true;
  }

  /**
   * Returns the statement that publishes the receipts table. From PostgreSQL 15 on, a row filter
   * keeps the real receipts off the network.
   */
  private String addition() {
    String writer = Values.text(row.key().parts().get(0));
    return publication.addition(receipts)
        + (PostgresConnectionFactory.majorVersion(sql) < 15
            ? ""
            : " WHERE (writer = '" + writer.replace("'", "''") + "')");
  }

  /** Turns the insert of the heartbeat's row into a heartbeat, and drops all other receipts. */
  Consumer<FeedEvent> recognising(Consumer<FeedEvent> sink) {
    return event -> {
      if (!JdbcStore.RECEIPTS.name().equals(tableOf(event))) {
        sink.accept(event);
      } else if (event instanceof FeedEvent.Change change
          && change.kind() == FeedEvent.Kind.TOUCHED
          && change.key().equals(row.key())) {
        sink.accept(new FeedEvent.Heartbeat());
      }
    };
  }

  private static String tableOf(FeedEvent event) {
    if (event instanceof FeedEvent.Change change) {
      return change.dataset();
    } else if (event instanceof FeedEvent.OwnWrite ownWrite) {
      return ownWrite.change().dataset();
    } else if (event instanceof FeedEvent.DatasetInvalidated invalidated) {
      return invalidated.dataset();
    }
    return event instanceof FeedEvent.DatasetWiped wiped ? wiped.dataset() : "";
  }
}
