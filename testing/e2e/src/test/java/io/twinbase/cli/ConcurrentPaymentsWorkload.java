package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Accounts whose balances are sums, with applications that pay into them on both sides. */
final class ConcurrentPaymentsWorkload implements AutoCloseable {
  static final String MAPPING =
      "accounts: {between: [shop.accounts, docs.accounts], merge: {balance: sum}}\n";

  private final SqlAndMongoFixture pair;
  private final int accounts;
  private final AtomicLong paid = new AtomicLong();
  private final List<CompletableFuture<Void>> payers = new ArrayList<>();
  private volatile boolean closed;

  ConcurrentPaymentsWorkload(SqlAndMongoFixture pair, int accounts) {
    this.pair = pair;
    this.accounts = accounts;
    pair.sql(
        "CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL, note VARCHAR(20)); INSERT"
            + " INTO accounts VALUES "
            + IntStream.rangeClosed(1, accounts)
                .mapToObj(id -> "(" + id + ", 0, 'new')")
                .collect(joining(", ")));
  }

  /** The documents must be there. */
  void open() {
    payers.add(
        CompletableFuture.runAsync(
            () -> {
              try (Connection connection = pair.server.connect(pair.name);
                  Statement statement = connection.createStatement()) {
                pay(
                    1,
                    id ->
                        assertThat(
                                statement.executeUpdate(
                                    "UPDATE accounts SET balance = balance + 1 WHERE id = " + id))
                            .isOne());
              } catch (SQLException e) {
                throw new AssertionError(e);
              }
            },
            task -> new Thread(task).start()));
    payers.add(
        CompletableFuture.runAsync(
            () -> pay(2, id -> pair.update("accounts", id, "{$inc: {balance: 1}}")),
            task -> new Thread(task).start()));
  }

  private interface Payment<E extends Exception> {
    void into(int account) throws E;
  }

  private <E extends Exception> void pay(int seed, Payment<E> payment) throws E {
    for (Random random = new Random(seed); !closed; paid.incrementAndGet()) {
      payment.into(1 + random.nextInt(accounts));
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }

  void awaitPayments(int more) {
    long enough = paid.get() + more;
    CliProjectFixture.eventually(() -> assertThat(paid.get()).isGreaterThan(enough));
  }

  /** Ends the payments, and checks that each counts once on each side. */
  void audit() {
    close();
    CliProjectFixture.eventually(() -> pair.project.sync());
    assertThat(pair.query("SELECT sum(balance) FROM accounts"))
        .isEqualTo(Long.toString(paid.get()));
  }

  @Override
  public void close() {
    closed = true;
    payers.forEach(CompletableFuture::join);
  }
}
