package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.TestDatabaseServer;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Source transactions arrive whole, between real servers. */
final class SourceTransactionsTest extends DatabaseServerScenario {
  private static final int ACCOUNTS = 30;
  private static final int BUSY_ACCOUNT = 1;
  private static final int TELLERS = 2;
  private static final int ROUND_TRIPS = 15;

  enum Kind {
    POSTGRES,
    POSTGRES_TRIGGERS,
    MARIADB,
    MYSQL,
    SQLITE,
    MONGODB
  }

  /** A store's entry in the configuration, and a way to connect to it. */
  private record BankStore(String entry, Callable<BankBranch> branch, Consumer<String> sql) {}

  private BankStore store(Kind kind) {
    if (kind == Kind.MONGODB) {
      return new BankStore(
          "'" + pair.mongo.url(pair.name) + "'",
          () -> new BankBranch.InCollections(pair.client, pair.docs),
          unused -> {});
    } else if (kind == Kind.SQLITE) {
      return new BankStore(
          "'sqlite:shop.db'",
          () -> new BankBranch.InTables(project.sqlite("shop.db")),
          project::sql);
    }
    TestDatabaseServer server = SharedTestServers.valueOf(kind.name().replace("_TRIGGERS", ""));
    String database = SharedTestServers.newDatabase();
    String url = "'" + server.url(database) + "'";
    server.execute("", "CREATE DATABASE " + database);
    closeLater(
        () -> {
          project.close();
          server.drop(database);
        });
    return new BankStore(
        kind == Kind.POSTGRES_TRIGGERS ? "{url: " + url + ", capture: triggers}" : url,
        () -> new BankBranch.InTables(server.connect(database)),
        statements -> server.execute(database, statements));
  }

  /**
   * The tellers never rest, and every transfer on either side debits the same account. Meanwhile a
   * transfer to an account of its own has to get through, again and again.
   */
  @ParameterizedTest
  @CsvSource({"POSTGRES, MARIADB", "MYSQL, MONGODB", "SQLITE, POSTGRES_TRIGGERS"})
  void noReaderSeesAWrongTotalWhileBothSidesKeepWritingOneAccount(Kind first, Kind second)
      throws Exception {
    open(SharedTestServers.POSTGRES);
    List<BankStore> stores = List.of(store(first), store(second));
    String rows =
        IntStream.rangeClosed(0, ACCOUNTS).mapToObj(id -> "(" + id + ", 0)").collect(joining(", "));
    for (String table : List.of("checking", "savings")) {
      stores
          .get(0)
          .sql()
          .accept(
              "CREATE TABLE %1$s (id INT PRIMARY KEY, balance INT); INSERT INTO %1$s VALUES %2$s"
                  .formatted(table, rows));
    }
    project.configure(
        "{a: %s, b: %s}".formatted(stores.get(0).entry(), stores.get(1).entry()),
        """
        checking: {between: [a.checking, b.checking], merge: {balance: sum}}
        savings: {between: [a.savings, b.savings], merge: {balance: sum}}
        """);
    project.sync();
    project.run("Caught up");
    AtomicBoolean open = new AtomicBoolean(true);
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Void>> clients = new ArrayList<>();
    for (BankStore store : stores) {
      for (int teller = 0; teller < TELLERS; teller++) {
        Random random = new Random(clients.size());
        clients.add(
            threads.submit(
                repeat(
                    store,
                    open,
                    branch ->
                        branch.transfer(
                            BUSY_ACCOUNT, 1 + random.nextInt(ACCOUNTS), 1 + random.nextInt(9)))));
      }
      clients.add(
          threads.submit(
              repeat(
                  store, open, branch -> assertThat(branch.total()).as(store.entry()).isZero())));
    }
    try (BankBranch one = stores.get(0).branch().call();
        BankBranch other = stores.get(1).branch().call()) {
      for (int trip = 1; trip <= ROUND_TRIPS; trip++) {
        awaitTransfer(one, other, 2 * trip - 1);
        awaitTransfer(other, one, 2L * trip);
      }
    } finally {
      open.set(false);
      threads.shutdown();
    }
    for (Future<Void> client : clients) {
      client.get();
    }
    project.sync();
  }

  private static void awaitTransfer(BankBranch from, BankBranch to, long balance)
      throws SQLException {
    from.transfer(BUSY_ACCOUNT, 0, 1);
    CliProjectFixture.eventually(() -> assertThat(to.savingsBalance(0)).isEqualTo(balance));
  }

  private interface Step {
    void run(BankBranch branch) throws SQLException;
  }

  /** SQLite hands its one lock over only if its holder pauses. */
  private static Callable<Void> repeat(BankStore store, AtomicBoolean open, Step step) {
    return () -> {
      try (BankBranch branch = store.branch().call()) {
        while (open.get()) {
          step.run(branch);
          Thread.sleep(store.entry().contains("sqlite") ? 20 : 2);
        }
      }
      return null;
    };
  }

  private void inOneMongoTransaction(Consumer<ClientSession> writes) {
    try (ClientSession session = pair.client.startSession()) {
      session.startTransaction();
      writes.accept(session);
      session.commitTransaction();
    }
  }

  @Test
  void aNewParentAndItsChildrenGetTheirKeysInOneTransaction() {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        """
        CREATE TABLE customer (id serial PRIMARY KEY, name text, sponsor_id int REFERENCES customer,
          tx bigint DEFAULT txid_current());
        CREATE TABLE purchase (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customer,
          tx bigint DEFAULT txid_current());
        INSERT INTO customer (name) VALUES ('first');
        INSERT INTO purchase (customer_id) VALUES (1)
        """,
        "customer",
        "purchase");
    ObjectId ada = new ObjectId();
    ObjectId bob = new ObjectId();
    inOneMongoTransaction(
        session -> {
          pair.collection("customer")
              .insertOne(
                  session,
                  new Document("_id", ada).append("name", "Ada").append("sponsor_id", bob));
          pair.collection("customer")
              .insertOne(session, new Document("_id", bob).append("name", "Bob"));
          pair.collection("purchase").insertOne(session, new Document("customer_id", ada));
        });
    project.sync();
    assertThat(
            pair.query(
                "SELECT c.name, s.name, p.tx = c.tx AND s.tx = c.tx FROM purchase p JOIN"
                    + " customer c ON c.id = p.customer_id JOIN customer s ON s.id = c.sponsor_id"))
        .isEqualTo("Ada,Bob,t");
  }

  @Test
  void underStrictADocumentThatMongoRefusesHoldsBackItsTransaction() {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        "CREATE TABLE stock (id int PRIMARY KEY, units int); CREATE TABLE sale (id int PRIMARY KEY,"
            + " units int); INSERT INTO stock VALUES (1, 5), (2, 5); INSERT INTO sale VALUES (1,"
            + " 0)",
        "stock",
        "sale");
    project.write("twinbase.yaml", "transactions: strict\n" + project.read("twinbase.yaml"));
    pair.docs.runCommand(Document.parse("{collMod: 'stock', validator: {units: {$gte: 0}}}"));
    pair.sql(
        "BEGIN; INSERT INTO sale VALUES (2, 7); UPDATE stock SET units = -2 WHERE id = 1; COMMIT");
    pair.sql(
        "BEGIN; INSERT INTO sale VALUES (3, 1); UPDATE stock SET units = 4 WHERE id = 2; COMMIT");
    assertThat(pair.parked())
        .contains("stock 1, in docs")
        .contains("It holds back the rest of its transaction, and what builds on that: sale 2");
    pair.assertHolds("sale", "{_id: 1, units: 0}, {_id: 3, units: 1}");
    assertThat(project.expect(1, "status").out()).contains("(1 held back)");

    pair.sql("UPDATE stock SET units = 8 WHERE id = 1");
    project.sync();
    pair.assertHolds("sale", "{_id: 1, units: 0}, {_id: 2, units: 7}, {_id: 3, units: 1}");
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES, BEGIN; LOCK TABLE sale IN EXCLUSIVE MODE",
    "MARIADB, LOCK TABLES sale READ"
  })
  @ThoroughOnly(on = SharedTestServers.MARIADB)
  void underStrictALockedTableParksOnlyItsOwnRecords(SharedTestServers kind, String lock)
      throws Exception {
    open(kind);
    pair.begin(
        "CREATE TABLE stock (id int PRIMARY KEY, units int); CREATE TABLE sale (id int PRIMARY KEY,"
            + " units int); INSERT INTO stock VALUES (1, 5); INSERT INTO sale VALUES (1, 0)",
        "stock",
        "sale");
    project.write("twinbase.yaml", "transactions: strict\n" + project.read("twinbase.yaml"));
    project.run("Caught up");
    try (Connection locker = kind.connect(pair.name);
        Statement statement = locker.createStatement()) {
      statement.execute(lock);
      inOneMongoTransaction(
          session -> {
            pair.collection("stock").updateOne(session, Filters.eq(1), Updates.set("units", 3));
            pair.collection("sale").insertOne(session, new Document("_id", 2).append("units", 2));
          });
      CliProjectFixture.eventually(
          () ->
              assertThat(project.expect(1, "parked").out())
                  .contains("sale 2, in shop: another transaction has locked its table")
                  .doesNotContain("stock 1, in shop"));
      assertThat(pair.query("SELECT units FROM stock")).isEqualTo("5");
    }
    CliProjectFixture.eventually(
        () -> assertThat(pair.query("SELECT units FROM stock")).isEqualTo("3"));
    assertThat(pair.query("SELECT units FROM sale WHERE id = 2")).isEqualTo("2");
  }

  @Test
  void theMetricCountsASplitTransactionOnceHoweverManyMappingsItSpans() throws IOException {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        "CREATE TABLE stock (id int PRIMARY KEY, units int); CREATE TABLE sale (id int PRIMARY KEY,"
            + " units int); INSERT INTO stock VALUES (1, 5); INSERT INTO sale VALUES (1, 0)",
        "stock",
        "sale");
    pair.docs.runCommand(Document.parse("{collMod: 'stock', validator: {units: {$gte: 0}}}"));
    ControlRoomFixture controlRoom = closeLater(new ControlRoomFixture(project));
    controlRoom.await("/readyz", "/ready", "true");
    pair.sql("BEGIN; INSERT INTO sale VALUES (2, 7); UPDATE stock SET units = -2; COMMIT");
    CliProjectFixture.eventually(
        () ->
            assertThat(controlRoom.expect(200, "GET", "/metrics", "").text())
                .contains(
                    "twinbase_split_transactions_total{cause=\"parked\",side=\"docs\",source=\"shop\"}"
                        + " 1.0"));
  }

  @Test
  void theJournalRowsOfATransactionNameItAndAreCommittedTogether() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        "CREATE TABLE stock (id int PRIMARY KEY, units int); CREATE TABLE sale (id int PRIMARY KEY,"
            + " units int); INSERT INTO stock VALUES (1, 5000)");
    pair.configure(
        """
        stock: {from: shop.stock, to: docs.stock, journal: shop.stock_history}
        sale: {from: shop.sale, to: docs.sale, journal: shop.sale_history}
        """);
    project.sync();
    pair.sql(
        "BEGIN; INSERT INTO sale SELECT id, 1 FROM generate_series(1, 3000) id; UPDATE stock SET"
            + " units = 2000; COMMIT");
    String transaction = pair.query("SELECT xmin FROM stock");
    project.sync();
    assertThat(
            pair.query(
                "SELECT count(*), count(DISTINCT writer), min(_transaction), max(_transaction) FROM"
                    + " (SELECT xmin::text AS writer, _transaction FROM sale_history UNION ALL"
                    + " SELECT xmin::text, _transaction FROM stock_history WHERE _op = 'update') AS"
                    + " both_journals"))
        .isEqualTo("3001,1," + transaction + "," + transaction);
  }

  @Test
  void checkAndStatusNameTheStoreThatCannotKeepTransactionsWhole() {
    open(SharedTestServers.POSTGRES);
    project.sql(
        "CREATE TABLE note (id INT PRIMARY KEY, text TEXT); INSERT INTO note VALUES (1, 'one')");
    project.configure(
        "{shop: 'sqlite:shop.db', files: 'folder:docs'}",
        "note: {from: shop.note, to: files.note}");
    String sentence =
        "Transactions from shop to files may arrive in parts, because store files commits one"
            + " record at a time.";
    assertThat(project.expect(0, "check").out()).contains(sentence);
    project.sync();
    assertThat(project.expect(0, "status").out()).contains(sentence);
    assertThat(project.expect(0, "status", "--json").out())
        .containsIgnoringWhitespaces("\"consistent\": false");
  }
}
