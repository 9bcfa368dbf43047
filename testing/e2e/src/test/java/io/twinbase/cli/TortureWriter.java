package io.twinbase.cli;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.bson.Document;

/**
 * One side's application. Each of its steps is a transaction that also enters its number in a
 * journal which is not synced, and is repeated until it is acknowledged, so it lands exactly once
 * whatever is killed. What it expects is in {@link #own}.
 */
final class TortureWriter implements Runnable {
  static final int SHARED_ORDERS = 8;

  /** What this side alone writes: its note in each shared order, its items, and its orders. */
  final Map<String, String> own = new TreeMap<>();

  final Map<String, Long> sums = new TreeMap<>();

  /** What it wrote to the field that both sides write, and what that replaced. */
  final Set<String> contested = new HashSet<>();

  final Set<String> replaced = new HashSet<>();
  int steps;
  volatile boolean writing = true;

  private final SqlAndMongoFixture pair;
  private final boolean inSql;
  private final String side;
  private final Random random;
  private final Map<Integer, Integer> orderOfItem = new TreeMap<>();
  private final Set<Integer> orders = new TreeSet<>();

  /** One change, as each side would make it. */
  private record Step(
      int order, String sql, BiConsumer<MongoCollection<Document>, ClientSession> mongo) {}

  TortureWriter(SqlAndMongoFixture pair, boolean inSql, long seed) {
    this.pair = pair;
    this.inSql = inSql;
    side = inSql ? "sql" : "doc";
    random = new Random(2 * seed + (inSql ? 0 : 1));
  }

  @Override
  public void run() {
    for (; writing; steps++) {
      Step step = next(1000 + 10 * steps + (inSql ? 0 : 5));
      while (!(inSql ? tryInSql(step) : tryInMongoDb(step))) {
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
      LockSupport.parkNanos(Duration.ofMillis(random.nextInt(80)).toNanos());
    }
  }

  private Step next(int id) {
    int order = random.nextInt(SHARED_ORDERS);
    String text = side + steps;
    int choice = random.nextInt(10);
    if (choice < 3) {
      return count(order, 1 + random.nextInt(9));
    }
    if (choice == 3) {
      own.put("order " + order + " " + side + "_note", text);
      return update(
          order,
          "UPDATE orders SET sql_note = '%s' WHERE id = %d".formatted(text, order),
          "{$set: {doc_note: '%s'}}".formatted(text));
    } else if (choice == 4) {
      contested.add(text);
      return update(
          order,
          "UPDATE orders SET status = '%s' WHERE id = %d".formatted(text, order),
          "{$set: {status: '%s'}}".formatted(text));
    } else if (choice == 5) {
      return orders.size() > random.nextInt(8) ? deleteOrder(any(orders)) : makeOrder(id, text);
    }
    return orderOfItem.size() > random.nextInt(30)
        ? changeItem(any(orderOfItem.keySet()), order, text)
        : addItem(id, order, text);
  }

  private Step count(int order, long amount) {
    sums.merge("order " + order + " views", amount, Long::sum);
    sums.merge("item " + order + " qty", amount, Long::sum);
    return update(
        order,
        "UPDATE orders SET views = views + %1$d WHERE id = %2$d; UPDATE items SET qty = qty + %1$d WHERE id = %2$d"
            .formatted(amount, order),
        "{$inc: {views: %1$d, 'items.0.qty': %1$d}}".formatted(amount));
  }

  private Step makeOrder(int id, String text) {
    orders.add(id);
    own.put("order " + id, "there");
    own.put("item " + id, id + " " + text);
    return new Step(
        id,
        "INSERT INTO orders (id) VALUES (%1$d); INSERT INTO items (id, order_id, label) VALUES (%1$d, %1$d, '%2$s')"
            .formatted(id, text),
        (collection, session) ->
            collection.insertOne(
                session,
                Document.parse(
                    "{_id: %1$d, items: [{id: %1$d, label: '%2$s'}]}".formatted(id, text))));
  }

  private Step deleteOrder(int id) {
    orders.remove(id);
    own.keySet().removeAll(List.of("order " + id, "item " + id));
    return new Step(
        id,
        "DELETE FROM orders WHERE id = " + id,
        (collection, session) -> collection.deleteOne(session, new Document("_id", id)));
  }

  private Step addItem(int id, int order, String text) {
    place(id, order, text);
    return update(
        order,
        "INSERT INTO items (id, order_id, label) VALUES (%d, %d, '%s')".formatted(id, order, text),
        "{$push: {items: {id: %d, qty: 0, label: '%s'}}}".formatted(id, text));
  }

  /** Deletes one, or rewrites it under any order. */
  private Step changeItem(int id, int order, String text) {
    int from = orderOfItem.remove(id);
    own.remove("item " + id);
    Step removal =
        update(
            from, "DELETE FROM items WHERE id = " + id, "{$pull: {items: {id: %d}}}".formatted(id));
    if (random.nextInt(3) == 0) {
      return removal;
    }
    int to = random.nextBoolean() ? from : order;
    return new Step(
        to,
        "UPDATE items SET order_id = %d, label = '%s' WHERE id = %d".formatted(to, text, id),
        removal.mongo().andThen(addItem(id, to, text).mongo()));
  }

  private void place(int id, int order, String text) {
    orderOfItem.put(id, order);
    own.put("item " + id, order + " " + text);
  }

  private static Step update(int order, String sql, String mongo) {
    return new Step(
        order,
        sql,
        (collection, session) ->
            collection.updateOne(session, new Document("_id", order), Document.parse(mongo)));
  }

  private int any(Set<Integer> some) {
    return List.copyOf(some).get(random.nextInt(some.size()));
  }

  private boolean tryInSql(Step step) {
    try (Connection connection = pair.server.connect(pair.name);
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      if (!statement.executeQuery("SELECT 1 FROM journal WHERE id = " + steps).next()) {
        ResultSet old =
            statement.executeQuery(
                "SELECT status FROM orders WHERE id = " + step.order() + " FOR UPDATE");
        String status = old.next() && step.sql().contains("status") ? old.getString(1) : "";
        statement.execute(
            "INSERT INTO journal VALUES (" + steps + ", '" + status + "'); " + step.sql());
        connection.commit();
      }
      ResultSet entry = statement.executeQuery("SELECT replaced FROM journal WHERE id = " + steps);
      entry.next();
      replaced.add(entry.getString(1));
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  private boolean tryInMongoDb(Step step) {
    MongoCollection<Document> journal = pair.collection("journal");
    try (ClientSession session = pair.client.startSession()) {
      replaced.add(
          session.withTransaction(
              () -> {
                Document entry = journal.find(session, new Document("_id", steps)).first();
                if (entry == null) {
                  entry =
                      new Document("_id", steps)
                          .append(
                              "replaced",
                              step.sql().contains("status")
                                  ? pair.collection("orders")
                                      .find(session, new Document("_id", step.order()))
                                      .first()
                                      .getString("status")
                                  : "");
                  journal.insertOne(session, entry);
                  step.mongo().accept(pair.collection("orders"), session);
                }
                return entry.getString("replaced");
              }));
      return true;
    } catch (MongoException e) {
      return false;
    }
  }
}
