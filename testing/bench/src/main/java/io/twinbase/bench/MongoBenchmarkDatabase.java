package io.twinbase.bench;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Accumulators;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.bson.types.ObjectId;

/**
 * The benchmark's database on MongoDB. Retryable writes are off, which makes direct writes faster
 * and the baseline harder to match.
 */
final class MongoBenchmarkDatabase implements BenchmarkDatabase {
  private final MongoClient client;

  MongoBenchmarkDatabase(BenchmarkServer server) {
    client = MongoClients.create(server.uri() + "/?retryWrites=false");
  }

  private MongoCollection<Document> collection(BenchmarkPassengerTable table) {
    return client.getDatabase(NAME).getCollection(table.name());
  }

  private static Bson only(BenchmarkPassengerTable table, BenchmarkPassengerRecord passenger) {
    return Filters.eq(keyField(table), table.keyOf(passenger));
  }

  private static String keyField(BenchmarkPassengerTable table) {
    return table.generatesKeys() ? "ssn" : "_id";
  }

  @Override
  public void clear() {
    client.getDatabase(NAME).drop();
  }

  @Override
  public void create(BenchmarkPassengerTable table) {
    client.getDatabase(NAME).createCollection(table.name());
    if (table.generatesKeys()) {
      collection(table).createIndex(Indexes.ascending(keyField(table)));
    }
  }

  @Override
  public void insert(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch) {
    collection(table)
        .insertMany(batch.stream().map(passenger -> document(table, passenger)).toList());
  }

  private static Document document(
      BenchmarkPassengerTable table, BenchmarkPassengerRecord passenger) {
    Document document =
        new Document("_id", table.generatesKeys() ? new ObjectId() : table.keyOf(passenger))
            .append("name", passenger.name())
            .append("surname", passenger.surname())
            .append("ssn", passenger.ssn())
            .append("age", passenger.age());
    return table.isNested()
        ? document.append(
            "tickets",
            passenger.tickets().stream()
                .map(
                    ticket ->
                        new Document("id", ticket.id())
                            .append("seat", ticket.seat())
                            .append("price", ticket.price()))
                .toList())
        : document;
  }

  @Override
  public void update(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch) {
    collection(table)
        .bulkWrite(
            batch.stream()
                .map(
                    each ->
                        new UpdateOneModel<Document>(
                            only(table, each), Updates.set("age", each.age())))
                .toList());
  }

  @Override
  public void delete(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch) {
    collection(table)
        .deleteMany(Filters.in(keyField(table), batch.stream().map(table::keyOf).toList()));
  }

  @Override
  public OptionalInt age(BenchmarkPassengerTable table, BenchmarkPassengerRecord passenger) {
    Document found = collection(table).find(only(table, passenger)).first();
    return found == null
        ? OptionalInt.empty()
        : OptionalInt.of(found.get("age", Number.class).intValue());
  }

  @Override
  public Totals totals(BenchmarkPassengerTable table) {
    Document totals =
        collection(table)
            .aggregate(
                List.of(
                    Aggregates.group(
                        0, Accumulators.sum("count", 1), Accumulators.sum("ages", "$age"))))
            .first();
    return totals == null
        ? new Totals(0, 0)
        : new Totals(
            totals.get("count", Number.class).longValue(),
            totals.get("ages", Number.class).longValue());
  }

  @Override
  public long fingerprint(BenchmarkPassengerTable table) {
    long sum = 0;
    for (Document document : collection(table).find()) {
      sum +=
          BenchmarkDatabase.checksum(
              Stream.of("_id", "name", "surname", "ssn", "age")
                  .skip(table.generatesKeys() ? 1 : 0)
                  .map(document::get));
      for (Document ticket : document.getList("tickets", Document.class, List.of())) {
        sum +=
            BenchmarkDatabase.checksum(
                Stream.of(
                    ticket.get("id"),
                    document.get("_id"),
                    ticket.get("seat"),
                    ticket.get("price")));
      }
    }
    return sum;
  }

  @Override
  public void close() {
    client.close();
  }
}
