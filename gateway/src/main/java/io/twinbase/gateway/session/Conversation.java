package io.twinbase.gateway.session;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.switched.DocumentSide;
import io.twinbase.gateway.switched.Routes;
import io.twinbase.gateway.text.Autocommit;
import io.twinbase.gateway.text.SqlText;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One application's connection. It sends each statement to the side that serves its tables. A
 * transaction on switched tables has one in SQL too, so that server alone says when it begins and
 * ends. One thread uses it at a time.
 */
public final class Conversation implements AutoCloseable {
  private static final int MOST_TRIES = 20;

  public final Backend backend;
  private final Routes routes;
  private final WriteGate gate;
  private final DocumentSide documents;
  private final Snapshot snapshot;
  private final boolean mayWrite;
  private boolean readOnly;
  private boolean wroteSql;
  private boolean hasEntered;

  public Conversation(Routes routes, WriteGate gate, boolean mayWrite) {
    this.routes = routes;
    this.gate = gate;
    this.mayWrite = mayWrite;
    backend = new Backend(routes.front.frontable());
    documents = new DocumentSide(routes, backend);
    snapshot = new Snapshot(routes, backend);
    // For what a query can hide, as in a function.
    if (!mayWrite) {
      backend.run("SET SESSION TRANSACTION READ ONLY");
    }
  }

  public Outcome execute(SqlText text, List<Value> parameters) {
    if (text.parameters() != parameters.size()) {
      throw new SqlFault(
          "07001",
          1210,
          "The statement has "
              + text.parameters()
              + " parameters, and "
              + parameters.size()
              + " are set.");
    } else if (!mayWrite && !onlyReads(text)) {
      throw new SqlFault("25006", 1792, "The token is read-only.");
    }
    WriteGate.Pass pass = text.writes() ? gate.enter(this, text, routes.patience()) : null;
    hasEntered |= pass != null;
    try {
      boolean isSwitched = documents.claims(text);
      snapshot.admit(text);
      Outcome outcome = isSwitched ? onDocuments(text, parameters) : passThrough(text, parameters);
      // The server says how it stands only behind the last row.
      if (outcome instanceof Outcome.Table ? backend.commitsEach() : !backend.isInTransaction()) {
        end();
      }
      return outcome;
    } catch (RuntimeException e) {
      recover(e);
      throw e;
    } finally {
      Optional.ofNullable(pass).ifPresent(WriteGate.Pass::done);
    }
  }

  private static boolean onlyReads(SqlText text) {
    return text.verb == SqlText.Verb.SET
        ? Set.of(Autocommit.ON, Autocommit.OFF).contains(Autocommit.of(text))
        : !text.writes() && !text.has("INTO", "WRITE", "LOAD_FILE");
  }

  private Outcome onDocuments(SqlText text, List<Value> parameters) {
    if (text.changesRows() && wroteSql) {
      throw acrossStores();
    } else if (text.changesRows() && readOnly) {
      throw new SqlFault("25006", 1792, "Cannot execute statement in a READ ONLY transaction");
    } else if (!text.writes()) {
      return documents.execute(text, parameters);
    } else if (!backend.commitsEach()) {
      begin();
      return documents.execute(text, parameters);
    }
    for (int tries = 1; ; tries++) {
      try {
        Outcome outcome = documents.execute(text, parameters);
        documents.commit();
        return outcome;
      } catch (SqlFault fault) {
        if (!fault.asksForRestart() || tries == MOST_TRIES) {
          throw fault;
        }
        documents.end();
      }
    }
  }

  private void begin() {
    if (!backend.isInTransaction()) {
      backend.run("START TRANSACTION");
    }
  }

  private static SqlFault acrossStores() {
    return SqlFault.refusal(
        "an atomic write across stores: this transaction writes to a switched table and to SQL",
        "Commit between the two, or switch its tables together.");
  }

  private Outcome passThrough(SqlText text, List<Value> parameters) {
    Autocommit setting = Autocommit.of(text);
    if (text.verb == SqlText.Verb.COMMIT
        || text.verb == SqlText.Verb.BEGIN
        || (setting == Autocommit.ON && !backend.use(Connection::getAutoCommit))) {
      commitDocuments();
    } else if (text.changesRows() && documents.hasWritten()) {
      throw acrossStores();
    } else if (setting == Autocommit.UNKNOWN && documents.hasWritten()) {
      throw SqlFault.refusal(
          "this SET of autocommit in a transaction that has written to a switched table",
          "Commit first, or set it alone, to 1.");
    } else if (text.writes()) {
      documents.prepareNeighbours(text);
    } else if (text.verb == SqlText.Verb.SAVEPOINT && !backend.commitsEach()) {
      begin();
    }
    Outcome outcome = send(text, parameters);
    String last = text.at(text.tokens.size() - 1).value();
    switch (text.verb) {
      case SAVEPOINT -> documents.savepoint(last);
      case ROLLBACK_TO -> documents.rollBackTo(last);
      case BEGIN, COMMIT, ROLLBACK -> {
        end();
        readOnly = text.has("ONLY");
        if (text.has("SNAPSHOT")) {
          snapshot.take();
        }
      }
      case SET -> backend.forgetSettings();
      case OTHER -> {
        backend.forgetSettings();
        wroteSql = true;
      }
      default -> wroteSql |= text.changesRows();
    }
    if (text.at(0).is("CREATE", "ALTER", "DROP", "RENAME")) {
      routes.definitions.forgetSchema();
    }
    return outcome;
  }

  private void commitDocuments() {
    try {
      documents.commit();
    } catch (RuntimeException e) {
      backend.run("ROLLBACK");
      throw e;
    }
  }

  private Outcome send(SqlText text, List<Value> parameters) {
    try {
      return backend.execute(text.sql, parameters);
    } catch (SqlFault fault) {
      // The documents have landed, and SQL had nothing to commit.
      if (text.verb == SqlText.Verb.COMMIT && documents.hasWritten()) {
        return new Outcome.Count(0);
      }
      throw fault;
    }
  }

  private void recover(RuntimeException cause) {
    try {
      // An error does not say whether the transaction is still open.
      backend.run(cause instanceof SqlFault fault && fault.asksForRestart() ? "ROLLBACK" : "DO 0");
      if (backend.isInTransaction()) {
        return;
      }
    } catch (SqlFault broken) {
      cause.addSuppressed(broken);
    }
    end();
  }

  private void end() {
    documents.end();
    if (hasEntered) {
      gate.leave(this);
    }
    hasEntered = false;
    wroteSql = false;
    readOnly = false;
    snapshot.end();
  }

  @Override
  public void close() {
    backend.close();
    end();
  }
}
