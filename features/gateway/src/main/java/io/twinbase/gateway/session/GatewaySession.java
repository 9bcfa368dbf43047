package io.twinbase.gateway.session;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.sql.SqlBackendConnection;
import io.twinbase.gateway.sql.StatementResult;
import io.twinbase.gateway.switched.SwitchedTableSession;
import io.twinbase.gateway.switched.TableRoutingRegistry;
import io.twinbase.gateway.text.AutocommitChange;
import io.twinbase.gateway.text.TokenizedStatement;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One application's connection. It sends each statement to the side that serves its tables. A
 * transaction on switched tables has one in SQL too, so that server alone says when it begins and
 * ends. One thread uses it at a time.
 */
public final class GatewaySession implements AutoCloseable {
  private static final int MOST_TRIES = 20;

  public final SqlBackendConnection backend;
  private final TableRoutingRegistry routing;
  private final WritePauseGate gate;
  private final SwitchedTableSession documents;
  private final StaleSnapshotGuard snapshotGuard;
  private final boolean mayWrite;
  private boolean readOnly;
  private boolean wroteSql;
  private boolean hasEntered;

  public GatewaySession(TableRoutingRegistry routing, WritePauseGate gate, boolean mayWrite) {
    this.routing = routing;
    this.gate = gate;
    this.mayWrite = mayWrite;
    backend = new SqlBackendConnection(routing.backendPool.backend());
    documents = new SwitchedTableSession(routing, backend);
    snapshotGuard = new StaleSnapshotGuard(routing, backend);
    // For what a query can hide, as in a function.
    if (!mayWrite) {
      backend.run("SET SESSION TRANSACTION READ ONLY");
    }
  }

  public StatementResult execute(TokenizedStatement text, List<Value> parameters) {
    if (text.parameters() != parameters.size()) {
      throw new SqlStatementException(
          "07001",
          1210,
          "The statement has "
              + text.parameters()
              + " parameters, and "
              + parameters.size()
              + " are set.");
    } else if (!mayWrite && !onlyReads(text)) {
      throw new SqlStatementException("25006", 1792, "The token is read-only.");
    }
    WritePauseGate.WritePermit permit =
        text.writes() ? gate.enter(this, text, routing.maxWriteWait()) : null;
    hasEntered |= permit != null;
    try {
      boolean isSwitched = documents.usesSwitchedTable(text);
      snapshotGuard.checkNotStale(text);
      StatementResult outcome =
          isSwitched ? onDocuments(text, parameters) : passThrough(text, parameters);
      // The server says how it stands only behind the last row.
      if (outcome instanceof StatementResult.ResultRows
          ? backend.isAutocommitting()
          : !backend.isInTransaction()) {
        end();
      }
      return outcome;
    } catch (RuntimeException e) {
      recover(e);
      throw e;
    } finally {
      Optional.ofNullable(permit).ifPresent(WritePauseGate.WritePermit::done);
    }
  }

  private static boolean onlyReads(TokenizedStatement text) {
    return text.verb == TokenizedStatement.Verb.SET
        ? Set.of(AutocommitChange.ON, AutocommitChange.OFF).contains(AutocommitChange.of(text))
        : !text.writes() && !text.has("INTO", "WRITE", "LOAD_FILE");
  }

  private StatementResult onDocuments(TokenizedStatement text, List<Value> parameters) {
    if (text.changesRows() && wroteSql) {
      throw acrossStores();
    } else if (text.changesRows() && readOnly) {
      throw new SqlStatementException(
          "25006", 1792, "Cannot execute statement in a READ ONLY transaction");
    } else if (!text.writes()) {
      return documents.execute(text, parameters);
    } else if (!backend.isAutocommitting()) {
      begin();
      return documents.execute(text, parameters);
    }
    for (int tries = 1; ; tries++) {
      try {
        StatementResult outcome = documents.execute(text, parameters);
        documents.commit();
        return outcome;
      } catch (SqlStatementException fault) {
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

  private static SqlStatementException acrossStores() {
    return SqlStatementException.refusal(
        "an atomic write across stores: this transaction writes to a switched table and to SQL",
        "Commit between the two, or switch its tables together.");
  }

  private StatementResult passThrough(TokenizedStatement text, List<Value> parameters) {
    AutocommitChange setting = AutocommitChange.of(text);
    if (text.verb == TokenizedStatement.Verb.COMMIT
        || text.verb == TokenizedStatement.Verb.BEGIN
        || (setting == AutocommitChange.ON && !backend.use(Connection::getAutoCommit))) {
      commitDocuments();
    } else if (text.changesRows() && documents.hasWritten()) {
      throw acrossStores();
    } else if (setting == AutocommitChange.UNKNOWN && documents.hasWritten()) {
      throw SqlStatementException.refusal(
          "this SET of autocommit in a transaction that has written to a switched table",
          "Commit first, or set it alone, to 1.");
    } else if (text.writes()) {
      documents.prepareRelatedTables(text);
    } else if (text.verb == TokenizedStatement.Verb.SAVEPOINT && !backend.isAutocommitting()) {
      begin();
    }
    StatementResult outcome = send(text, parameters);
    String last = text.at(text.tokens.size() - 1).value();
    switch (text.verb) {
      case SAVEPOINT -> documents.savepoint(last);
      case ROLLBACK_TO -> documents.rollBackTo(last);
      case BEGIN, COMMIT, ROLLBACK -> {
        end();
        readOnly = text.has("ONLY");
        if (text.has("SNAPSHOT")) {
          snapshotGuard.take();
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
      routing.definitions.forgetSchema();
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

  private StatementResult send(TokenizedStatement text, List<Value> parameters) {
    try {
      return backend.execute(text.sql, parameters);
    } catch (SqlStatementException fault) {
      // The documents have landed, and SQL had nothing to commit.
      if (text.verb == TokenizedStatement.Verb.COMMIT && documents.hasWritten()) {
        return new StatementResult.UpdateCount(0);
      }
      throw fault;
    }
  }

  private void recover(RuntimeException cause) {
    try {
      // An error does not say whether the transaction is still open.
      backend.run(
          cause instanceof SqlStatementException fault && fault.asksForRestart()
              ? "ROLLBACK"
              : "DO 0");
      if (backend.isInTransaction()) {
        return;
      }
    } catch (SqlStatementException broken) {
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
    snapshotGuard.end();
  }

  @Override
  public void close() {
    backend.close();
    end();
  }
}
