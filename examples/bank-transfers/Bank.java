import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.Document;

/**
 * A bank that moves money in PostgreSQL and in MongoDB until its input ends. Meanwhile an auditor
 * on each of three stores adds up all balances in one snapshot, and ends the program if the total
 * is wrong. The arguments are the URLs of PostgreSQL, MongoDB and MariaDB.
 */
final class Bank {
  private static final int ACCOUNTS = 100;
  private static final long TOTAL = 2 * ACCOUNTS * 1000;
  private static final List<String> TABLES = List.of("checking", "savings");
  private static final int REST_MILLIS = 20;
  private static final AtomicLong TRANSFERS = new AtomicLong();
  private static final List<Thread> THREADS = new ArrayList<>();
  private static volatile boolean open = true;

  private interface Step {
    void run() throws SQLException;
  }

  /** The sum of all balances, and of the checking accounts alone, which each transfer changes. */
  private record Sums(long all, long checking) {}

  private interface Reader {
    Sums read() throws SQLException;
  }

  private Bank() {}

  public static void main(String[] urls) throws IOException, InterruptedException, SQLException {
    try (Connection teller = DriverManager.getConnection(urls[0]);
        Connection postgres = DriverManager.getConnection(urls[0]);
        MongoClient mongodb = MongoClients.create(urls[1]);
        Connection mariadb = DriverManager.getConnection(urls[2])) {
      List<Auditor> auditors =
          List.of(
              new Auditor("PostgreSQL", () -> sums(postgres)),
              new Auditor("MongoDB", () -> sums(mongodb)),
              new Auditor("MariaDB", () -> sums(mariadb)));
      Random inTables = new Random(1);
      Random inCollections = new Random(2);
      repeat(() -> transfer(teller, inTables));
      repeat(() -> transfer(mongodb, inCollections));
      auditors.forEach(auditor -> repeat(auditor::audit));
      System.in.readAllBytes();
      open = false;
      for (Thread thread : THREADS) {
        thread.join();
      }
      System.out.println(TRANSFERS + " transfers.");
      auditors.forEach(Auditor::report);
    }
  }

  private static void repeat(Step step) {
    Thread thread =
        new Thread(
            () -> {
              try {
                while (open) {
                  step.run();
                  Thread.sleep(REST_MILLIS);
                }
              } catch (SQLException | InterruptedException | RuntimeException e) {
                e.printStackTrace();
                System.exit(1);
              }
            });
    THREADS.add(thread);
    thread.start();
  }

  private static void transfer(Connection connection, Random random) throws SQLException {
    int amount = random.nextInt(201) - 100;
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      for (String table : TABLES) {
        int account = 1 + random.nextInt(ACCOUNTS);
        statement.executeUpdate(
            "UPDATE %s SET balance = balance + %d WHERE id = %d".formatted(table, amount, account));
        amount = -amount;
      }
    }
    connection.commit();
    TRANSFERS.incrementAndGet();
  }

  /** The driver repeats a transaction after a write conflict, as it must for any application. */
  private static void transfer(MongoClient client, Random random) {
    int amount = random.nextInt(201) - 100;
    int from = 1 + random.nextInt(ACCOUNTS);
    int to = 1 + random.nextInt(ACCOUNTS);
    MongoDatabase bank = client.getDatabase("bank");
    try (ClientSession session = client.startSession()) {
      session.withTransaction(
          () -> {
            bank.getCollection("checking").updateOne(session, eq(from), inc("balance", -amount));
            return bank.getCollection("savings").updateOne(session, eq(to), inc("balance", amount));
          });
    }
    TRANSFERS.incrementAndGet();
  }

  /** One statement reads from one snapshot. */
  private static Sums sums(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT (SELECT sum(balance) FROM checking), (SELECT sum(balance) FROM savings)")) {
      row.next();
      return new Sums(row.getLong(1) + row.getLong(2), row.getLong(1));
    }
  }

  private static Sums sums(MongoClient client) {
    try (ClientSession snapshot =
        client.startSession(ClientSessionOptions.builder().snapshot(true).build())) {
      long checking = sum(client, snapshot, "checking");
      return new Sums(checking + sum(client, snapshot, "savings"), checking);
    }
  }

  private static long sum(MongoClient client, ClientSession snapshot, String collection) {
    Document sum = Document.parse("{$group: {_id: null, sum: {$sum: '$balance'}}}");
    return client
        .getDatabase("bank")
        .getCollection(collection)
        .aggregate(snapshot, List.of(sum))
        .first()
        .get("sum", Number.class)
        .longValue();
  }

  /** Checks the total in one store, and counts how often the balances had changed. */
  private static final class Auditor {
    private final String store;
    private final Reader reader;
    private long reads;
    private long states;
    private long lastChecking;

    Auditor(String store, Reader reader) {
      this.store = store;
      this.reader = reader;
    }

    void audit() throws SQLException {
      Sums sums = reader.read();
      if (sums.all() != TOTAL) {
        throw new IllegalStateException(store + " shows a total of " + sums.all());
      }
      reads++;
      // Nobody but Twinbase writes to MariaDB, so a new state there shows that Twinbase is at work.
      if (sums.checking() != lastChecking && ++states % 40 == 0 && store.equals("MariaDB")) {
        System.out.println("replicating");
      }
      lastChecking = sums.checking();
    }

    void report() {
      System.out.printf(
          "%s: %d reads of %d different states, all with a total of %d.%n",
          store, reads, states, TOTAL);
    }
  }
}
