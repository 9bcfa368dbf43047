package io.twinbase.gateway.session;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.switched.DocumentSide;
import io.twinbase.gateway.switched.Routes;
import io.twinbase.gateway.text.SqlText;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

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
  private final boolean mayWrite;
  private boolean readOnly;
  private boolean wroteSql;
  private boolean hasEntered;
  private @Nullable Instant snapshotAt;

  public Conversation(Routes routes, WriteGate gate, boolean mayWrite) {
    this.routes = routes;
    this.gate = gate;
    this.mayWrite = mayWrite;
    backend = new Backend(routes.front.frontable());
    documents = new DocumentSide(routes, backend);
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
      Outcome outcome =
          documents.claims(text) ? onDocuments(text, parameters) : passThrough(text, parameters);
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
        ? text.sql.matches("(?i)\\s*SET\\s+autocommit\\s*=\\s*[01]\\s*")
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
      if (!backend.isInTransaction()) {
        backend.run("START TRANSACTION");
      }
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

  private static SqlFault acrossStores() {
    return SqlFault.refusal(
        "an atomic write across stores: this transaction writes to a switched table and to SQL",
        "Commit between the two, or switch its tables together.");
  }

  private Outcome passThrough(SqlText text, List<Value> parameters) {
    boolean commits =
        text.verb == SqlText.Verb.COMMIT
            || text.verb == SqlText.Verb.BEGIN
            || (text.verb == SqlText.Verb.SET
                && text.sql.matches("(?is).*autocommit\\s*=\\s*'?(1|on|true|default)\\b.*")
                && !backend.use(Connection::getAutoCommit));
    if (commits) {
      commitDocuments();
    } else if (text.changesRows() && documents.hasWritten()) {
      throw acrossStores();
    } else if (text.writes()) {
      documents.prepareNeighbours(text);
    }
    renewSnapshot(text);
    Outcome outcome = backend.execute(text.sql, parameters);
    String last = text.at(text.tokens.size() - 1).value();
    switch (text.verb) {
      case SAVEPOINT -> documents.savepoint(last);
      case ROLLBACK_TO -> documents.rollBackTo(last);
      case BEGIN, COMMIT, ROLLBACK -> {
        end();
        readOnly = text.has("ONLY");
      }
      case SET -> backend.forgetSettings();
      default -> wroteSql |= text.changesRows();
    }
    if (text.at(0).is("CREATE", "ALTER", "DROP", "RENAME")) {
      routes.forgetSchema();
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

  /**
   * A snapshot from before a switch back lacks what was then written to documents, this
   * connection's own writes among it.
   */
  private void renewSnapshot(SqlText text) {
    if (text.verb != SqlText.Verb.QUERY || backend.commitsEach()) {
      return;
    } else if (snapshotAt != null && !hasEntered && snapshotAt.isBefore(routes.lastSwitch())) {
      backend.run("COMMIT AND CHAIN");
      snapshotAt = null;
    }
    snapshotAt = requireNonNullElse(snapshotAt, Instant.now());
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
    snapshotAt = null;
  }

  @Override
  public void close() {
    backend.close();
    end();
  }
}
