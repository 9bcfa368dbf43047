import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A plain JDBC application that sells until its input ends. It tries nothing again: an error, or an
 * answer that differs from what it has been told was committed, ends it.
 */
final class Shop {
  private static final int TILLS = 3;
  private static final int CUSTOMERS_OF_A_TILL = 20;
  private static final int LONGEST_REST_MS = 150;
  private static final BigDecimal FIRST_PURCHASE = new BigDecimal("1.99");
  private static final AtomicInteger SALES = new AtomicInteger();
  private static volatile boolean open = true;

  private final Connection connection;
  private final Map<Integer, BigDecimal> spent = new HashMap<>();

  private Shop(Connection connection) {
    this.connection = connection;
  }

  public static void main(String[] url) throws IOException, InterruptedException {
    List<Thread> tills = new ArrayList<>();
    for (int i = 0; i < TILLS; i++) {
      int number = i;
      tills.add(new Thread(() -> runTill(url[0], number)));
    }
    tills.forEach(Thread::start);
    System.in.readAllBytes();
    open = false;
    for (Thread till : tills) {
      till.join();
    }
    System.out.println(SALES + " sales");
  }

  private static void runTill(String url, int number) {
    try (Connection connection =
        DriverManager.getConnection(url, "", System.getenv("SHOP_TOKEN"))) {
      connection.setAutoCommit(false);
      Shop till = new Shop(connection);
      for (Random random = new Random(number); open; ) {
        int customer = 1 + number + TILLS * random.nextInt(CUSTOMERS_OF_A_TILL);
        till.sell(customer, 1 + random.nextInt(10));
        till.audit(customer);
        if (SALES.incrementAndGet() % 20 == 0) {
          System.out.println("selling");
        }
        Thread.sleep(random.nextInt(LONGEST_REST_MS));
      }
    } catch (SQLException | InterruptedException | RuntimeException e) {
      System.err.println("A till has failed: " + e);
      System.exit(1);
    }
  }

  private void sell(int customer, int product) throws SQLException {
    BigDecimal price = number("SELECT price FROM product WHERE id = ?", product);
    long key = write("INSERT INTO purchase (customer, product) VALUES (?, ?)", customer, product);
    write("UPDATE customer SET spent = spent + ? WHERE id = ?", price, customer);
    connection.commit();
    spent.put(customer, spent.getOrDefault(customer, FIRST_PURCHASE).add(price));
    expect(BigDecimal.valueOf(customer), "SELECT customer FROM purchase WHERE id = ?", key);
  }

  private void audit(int customer) throws SQLException {
    expect(spent.get(customer), "SELECT spent FROM customer WHERE id = ?", customer);
    expect(
        spent.get(customer),
        "SELECT SUM(price) FROM purchase JOIN product ON product.id = product WHERE customer = ?",
        customer);
    connection.commit();
  }

  private void expect(BigDecimal wanted, String sql, Object key) throws SQLException {
    BigDecimal found = number(sql, key);
    if (!wanted.equals(found)) {
      throw new IllegalStateException(sql + " gives " + found + " for " + key + ", not " + wanted);
    }
  }

  private BigDecimal number(String sql, Object key) throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(sql)) {
      query.setObject(1, key);
      ResultSet row = query.executeQuery();
      return row.next() ? row.getBigDecimal(1) : null;
    }
  }

  /** Gives the key that it has generated, or 0. */
  private long write(String sql, Object first, Object second) throws SQLException {
    try (PreparedStatement write =
        connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS)) {
      write.setObject(1, first);
      write.setObject(2, second);
      write.executeUpdate();
      ResultSet key = write.getGeneratedKeys();
      return key.next() ? key.getLong(1) : 0;
    }
  }
}
