package io.twinbase.cli;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.stream.Stream;
import org.bson.Document;

/** One store's accounts, in the tables or collections {@code checking} and {@code savings}. */
interface BankBranch extends AutoCloseable {
  /** Moves money from a checking account to a savings account, in one transaction. */
  void transfer(int from, int to, int amount) throws SQLException;

  /** Adds up all balances in one snapshot. */
  long total() throws SQLException;

  long savingsBalance(int id) throws SQLException;

  @Override
  void close() throws SQLException;

  record InTables(Connection connection) implements BankBranch {
    @Override
    public void transfer(int from, int to, int amount) throws SQLException {
      connection.setAutoCommit(false);
      try (Statement statement = connection.createStatement()) {
        String update = "UPDATE %s SET balance = balance + %d WHERE id = %d";
        statement.executeUpdate(update.formatted("checking", -amount, from));
        statement.executeUpdate(update.formatted("savings", amount, to));
      }
      connection.setAutoCommit(true);
    }

    @Override
    public long total() throws SQLException {
      return number(
          "SELECT (SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings)");
    }

    @Override
    public long savingsBalance(int id) throws SQLException {
      return number("SELECT balance FROM savings WHERE id = " + id);
    }

    private long number(String query) throws SQLException {
      try (Statement statement = connection.createStatement();
          ResultSet row = statement.executeQuery(query)) {
        row.next();
        return row.getLong(1);
      }
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }

  record InCollections(MongoClient client, MongoDatabase database) implements BankBranch {
    @Override
    public void transfer(int from, int to, int amount) {
      try (ClientSession session = client.startSession()) {
        session.withTransaction(
            () -> {
              database
                  .getCollection("checking")
                  .updateOne(session, Filters.eq(from), Updates.inc("balance", -amount));
              return database
                  .getCollection("savings")
                  .updateOne(session, Filters.eq(to), Updates.inc("balance", amount));
            });
      }
    }

    @Override
    public long total() {
      try (ClientSession snapshot =
          client.startSession(ClientSessionOptions.builder().snapshot(true).build())) {
        return Stream.of("checking", "savings")
            .flatMap(
                name ->
                    database.getCollection(name).find(snapshot).into(new ArrayList<>()).stream())
            .mapToLong(InCollections::balanceOf)
            .sum();
      }
    }

    @Override
    public long savingsBalance(int id) {
      return balanceOf(database.getCollection("savings").find(Filters.eq(id)).first());
    }

    private static long balanceOf(Document account) {
      return account.get("balance", Number.class).longValue();
    }

    @Override
    public void close() {}
  }
}
