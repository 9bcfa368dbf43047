package io.twinbase.mongodb;

import com.mongodb.ReadConcern;
import com.mongodb.TransactionOptions;
import com.mongodb.client.ClientSession;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A write transaction, which sends the writes of each of its collections just before the commit.
 */
final class MongoWriteTransaction implements Transaction {
  private final MongoBatchCommitSession receiptSession;
  private final ClientSession session;
  private final MongoErrorTranslator errorTranslator;
  private final MongoSnapshotTimes times;
  private final List<MongoCollectionWrites> collections = new ArrayList<>();

  MongoWriteTransaction(
      MongoBatchCommitSession receiptSession,
      MongoErrorTranslator errorTranslator,
      MongoSnapshotTimes times) {
    this.receiptSession = receiptSession;
    this.errorTranslator = errorTranslator;
    this.times = times;
    session = receiptSession.session();
    // On one member, a transaction reads from one snapshot at any read concern, and "local" takes
    // the newest snapshot.
    session.startTransaction(TransactionOptions.builder().readConcern(ReadConcern.LOCAL).build());
  }

  void add(MongoCollectionWrites collection) {
    collections.add(collection);
  }

  <T> T run(Function<ClientSession, T> reading) {
    T result = errorTranslator.inTransaction(() -> reading.apply(session));
    times.noteOperation(session);
    return result;
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    return errorTranslator.inTransaction(
        () -> {
          boolean writesRecords = false;
          for (MongoCollectionWrites collection : collections) {
            writesRecords |= collection.send(session, errorTranslator);
          }
          BatchReceipt receipt = receiptSession.commit(receiptSession.writeReceipt(batch, body));
          if (writesRecords) {
            times.noteOperation(session);
          }
          return receipt;
        });
  }

  @Override
  public void close() {
    if (session.hasActiveTransaction()) {
      session.abortTransaction();
    }
  }
}
