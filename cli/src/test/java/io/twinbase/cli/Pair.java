package io.twinbase.cli;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.twinbase.testkit.Servers;
import java.nio.file.Path;
import org.bson.Document;

/** A new database on a SQL server and on MongoDB, as stores {@code shop} and {@code docs}. */
final class Pair implements AutoCloseable {
  final String name = Servers.newDatabase();
  final Servers server;
  final Project project;
  final MongoDatabase docs;
  private final MongoClient client;

  Pair(Servers server, Path home) {
    this.server = server;
    project = new Project(home);
    server.url(name);
    client = MongoClients.create(Servers.MONGODB.url(name));
    docs = client.getDatabase(name);
    server.execute("", "CREATE DATABASE " + name);
  }

  void configure(String mappings) {
    project.configure(
        "{shop: '" + server.url(name) + "', docs: '" + Servers.MONGODB.url(name) + "'}", mappings);
  }

  void sql(String statements) {
    server.execute(name, statements);
  }

  String query(String select) {
    return Project.query(() -> server.connect(name), select);
  }

  MongoCollection<Document> collection(String collection) {
    return docs.getCollection(collection);
  }

  Document document(String collection, int id) {
    return collection(collection).find(new Document("_id", id)).first();
  }

  void update(String collection, int id, String update) {
    collection(collection).updateOne(new Document("_id", id), Document.parse(update));
  }

  /** Changes with every transaction that Twinbase commits on either side. */
  String receipts() {
    return query("SELECT batch FROM _twinbase_receipts")
        + "/"
        + collection("_twinbase_receipts").find().first().get("batch");
  }

  @Override
  public void close() {
    project.close();
    docs.drop();
    client.close();
    server.execute("", "DROP DATABASE " + name);
  }
}
