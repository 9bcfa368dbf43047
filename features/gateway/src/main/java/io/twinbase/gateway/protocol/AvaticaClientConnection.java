package io.twinbase.gateway.protocol;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.session.GatewaySession;
import io.twinbase.gateway.sql.ResultColumn;
import io.twinbase.gateway.sql.StatementResult;
import io.twinbase.gateway.text.TokenizedStatement;
import java.math.BigInteger;
import java.sql.Statement;
import java.sql.Types;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.calcite.avatica.AvaticaParameter;
import org.apache.calcite.avatica.ConnectionPropertiesImpl;
import org.apache.calcite.avatica.Meta;
import org.apache.calcite.avatica.remote.Service;
import org.jspecify.annotations.Nullable;

/** One connection, in the terms of Avatica's protocol. */
final class AvaticaClientConnection {
  private static final int MOST_STATEMENTS = 1000;
  private static final Service.RpcMetadataResponse NOWHERE = AvaticaRequestHandler.NOWHERE;

  final String caller;
  final ReentrantLock turn = new ReentrantLock();
  volatile Instant heardAt = Instant.now();
  private final String id;
  private final GatewaySession session;
  private final Map<Integer, StatementCursor> cursors = new HashMap<>();
  private int lastStatement;
  private @Nullable ConnectionPropertiesImpl told;

  /** The counts of the statements of a batch that have run, and why the next has not. */
  static final class PartialBatchException extends RuntimeException {
    final List<Long> counts;

    PartialBatchException(List<Long> counts, RuntimeException cause) {
      super(cause);
      this.counts = counts;
    }
  }

  AvaticaClientConnection(String id, String caller, GatewaySession session) {
    this.id = id;
    this.caller = caller;
    this.session = session;
  }

  Service.Response create() {
    return new Service.CreateStatementResponse(id, add(""), NOWHERE);
  }

  Service.Response prepare(String sql) {
    int statement = add(sql);
    AvaticaParameter any =
        new AvaticaParameter(false, 0, 0, Types.OTHER, "OTHER", Object.class.getName(), "?");
    return new Service.PrepareResponse(
        new Meta.StatementHandle(
            id,
            statement,
            signature(
                List.of(), Collections.nCopies(cursor(statement).prepared.parameters(), any))),
        NOWHERE);
  }

  private int add(String sql) {
    if (cursors.size() >= MOST_STATEMENTS) {
      throw new SqlStatementException(
          "HY000",
          1461,
          "The connection has "
              + MOST_STATEMENTS
              + " open statements. Close those that are done with.");
    }
    cursors.put(++lastStatement, new StatementCursor(sql));
    return lastStatement;
  }

  private StatementCursor cursor(int statement) {
    return Optional.ofNullable(cursors.get(statement))
        .orElseThrow(
            () -> new SqlStatementException("HY010", 1243, "The statement has been closed."));
  }

  private static Meta.Signature signature(
      List<ResultColumn> resultColumns, List<AvaticaParameter> parameters) {
    return Meta.Signature.create(
        resultColumns.stream().map(ResultColumn::description).toList(),
        "",
        parameters,
        Meta.CursorFactory.LIST,
        Meta.StatementType.SELECT);
  }

  /** Without a text, it runs the one that was prepared. */
  Service.Response execute(int statement, @Nullable String sql, List<Value> parameters) {
    StatementCursor cursor = cursor(statement);
    cursor.close();
    cursor.keys.clear();
    StatementResult outcome =
        run(cursor, sql == null ? cursor.prepared : new TokenizedStatement(sql), parameters);
    if (outcome instanceof StatementResult.ResultRows table) {
      cursor.open(table);
      return new Service.ExecuteResponse(
          List.of(
              new Service.ResultSetResponse(
                  id,
                  statement,
                  false,
                  signature(table.resultColumns(), List.of()),
                  cursor.next(),
                  -1,
                  NOWHERE)),
          false,
          NOWHERE);
    }
    return new Service.ExecuteResponse(
        List.of(
            new Service.ResultSetResponse(
                id,
                statement,
                false,
                null,
                null,
                ((StatementResult.UpdateCount) outcome).rows(),
                NOWHERE)),
        false,
        NOWHERE);
  }

  /** What the protocol has no request for, the driver asks as a statement. */
  private StatementResult run(
      StatementCursor cursor, TokenizedStatement text, List<Value> parameters) {
    if (text.at(0).is("TWINBASE")
        && text.at(1).is("KEYS")
        && parameters.size() == 1
        && parameters.get(0) instanceof Value.Int statement) {
      return new StatementResult.ResultRows(
          List.of(ResultColumn.named("insert_id", BigInteger.class)),
          List.copyOf(cursor((int) statement.value()).keys).stream()
              .map(Collections::singletonList));
    }
    StatementResult outcome =
        text.at(0).is("TWINBASE")
            ? JdbcMetadataForwarder.forward(session.backend, text.at(1).text(), parameters)
            : session.execute(text, parameters);
    cursor.keys.addAll(
        outcome instanceof StatementResult.UpdateCount count ? count.keys() : List.of());
    return outcome;
  }

  /** Either many texts, or the prepared one with many lists of parameters. */
  Service.Response batch(int statement, List<String> texts, List<List<Value>> parameters) {
    StatementCursor cursor = cursor(statement);
    cursor.keys.clear();
    List<Long> counts = new ArrayList<>();
    try {
      for (int place = 0; place < texts.size() + parameters.size(); place++) {
        StatementResult outcome =
            texts.isEmpty()
                ? run(cursor, cursor.prepared, parameters.get(place))
                : run(cursor, new TokenizedStatement(texts.get(place)), List.of());
        if (outcome instanceof StatementResult.ResultRows table) {
          table.rows().close();
        }
        counts.add(
            outcome instanceof StatementResult.UpdateCount count
                ? count.rows()
                : (long) Statement.SUCCESS_NO_INFO);
      }
    } catch (RuntimeException e) {
      throw new PartialBatchException(counts, e);
    }
    return new Service.ExecuteBatchResponse(
        id, statement, counts.stream().mapToLong(Long::longValue).toArray(), false, NOWHERE);
  }

  Service.Response fetch(int statement) {
    return new Service.FetchResponse(cursor(statement).next(), false, false, NOWHERE);
  }

  Service.Response close(int statement) {
    Optional.ofNullable(cursors.remove(statement)).ifPresent(StatementCursor::close);
    return new Service.CloseStatementResponse(NOWHERE);
  }

  void executeSql(String sql) {
    session.execute(new TokenizedStatement(sql), List.of());
  }

  /** A client sends all that it was last told, so only what differs from that is meant. */
  Service.Response sync(ConnectionPropertiesImpl wanted) {
    changed(wanted, ConnectionPropertiesImpl::isAutoCommit)
        .ifPresent(on -> executeSql("SET autocommit = " + (on ? 1 : 0)));
    Optional<Integer> isolation =
        changed(wanted, ConnectionPropertiesImpl::getTransactionIsolation);
    Optional<String> catalog = changed(wanted, ConnectionPropertiesImpl::getCatalog);
    boolean readOnly = Boolean.TRUE.equals(wanted.isReadOnly());
    ConnectionPropertiesImpl last = told;
    told =
        session.backend.send(
            connection -> {
              if (isolation.isPresent()) {
                connection.setTransactionIsolation(isolation.get());
              }
              if (catalog.isPresent()) {
                connection.setCatalog(catalog.get());
              }
              return new ConnectionPropertiesImpl(
                  connection.getAutoCommit(),
                  readOnly,
                  last == null || isolation.isPresent()
                      ? connection.getTransactionIsolation()
                      : last.getTransactionIsolation(),
                  connection.getCatalog(),
                  null);
            });
    return new Service.ConnectionSyncResponse(told, NOWHERE);
  }

  private <T> Optional<T> changed(
      ConnectionPropertiesImpl wanted, Function<ConnectionPropertiesImpl, @Nullable T> property) {
    return Optional.ofNullable(property.apply(wanted))
        .filter(value -> told == null || !value.equals(property.apply(told)));
  }

  /** Its transaction is rolled back. */
  void disconnect() {
    session.close();
    cursors.values().forEach(StatementCursor::close);
  }
}
