package io.twinbase.gateway.protocol;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.session.Conversation;
import io.twinbase.gateway.sql.Heading;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.text.SqlText;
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
final class Client {
  private static final int MOST_STATEMENTS = 1000;
  private static final Service.RpcMetadataResponse NOWHERE = Protocol.NOWHERE;

  final String caller;
  final ReentrantLock turn = new ReentrantLock();
  volatile Instant heardAt = Instant.now();
  private final String id;
  private final Conversation conversation;
  private final Map<Integer, Cursor> cursors = new HashMap<>();
  private int lastStatement;
  private @Nullable ConnectionPropertiesImpl told;

  /** The counts of the statements of a batch that have run, and why the next has not. */
  static final class BrokenBatch extends RuntimeException {
    final List<Long> counts;

    BrokenBatch(List<Long> counts, RuntimeException cause) {
      super(cause);
      this.counts = counts;
    }
  }

  Client(String id, String caller, Conversation conversation) {
    this.id = id;
    this.caller = caller;
    this.conversation = conversation;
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
      throw new SqlFault(
          "HY000",
          1461,
          "The connection has "
              + MOST_STATEMENTS
              + " open statements. Close those that are done with.");
    }
    cursors.put(++lastStatement, new Cursor(sql));
    return lastStatement;
  }

  private Cursor cursor(int statement) {
    return Optional.ofNullable(cursors.get(statement))
        .orElseThrow(() -> new SqlFault("HY010", 1243, "The statement has been closed."));
  }

  private static Meta.Signature signature(
      List<Heading> headings, List<AvaticaParameter> parameters) {
    return Meta.Signature.create(
        headings.stream().map(Heading::description).toList(),
        "",
        parameters,
        Meta.CursorFactory.LIST,
        Meta.StatementType.SELECT);
  }

  /** Without a text, it runs the one that was prepared. */
  Service.Response execute(int statement, @Nullable String sql, List<Value> parameters) {
    Cursor cursor = cursor(statement);
    cursor.close();
    cursor.keys.clear();
    Outcome outcome = run(cursor, sql == null ? cursor.prepared : new SqlText(sql), parameters);
    if (outcome instanceof Outcome.Table table) {
      cursor.open(table);
      return new Service.ExecuteResponse(
          List.of(
              new Service.ResultSetResponse(
                  id,
                  statement,
                  false,
                  signature(table.headings(), List.of()),
                  cursor.next(),
                  -1,
                  NOWHERE)),
          false,
          NOWHERE);
    }
    return new Service.ExecuteResponse(
        List.of(
            new Service.ResultSetResponse(
                id, statement, false, null, null, ((Outcome.Count) outcome).rows(), NOWHERE)),
        false,
        NOWHERE);
  }

  /** What the protocol has no request for, the driver asks as a statement. */
  private Outcome run(Cursor cursor, SqlText text, List<Value> parameters) {
    if (text.at(0).is("TWINBASE")
        && text.at(1).is("KEYS")
        && parameters.size() == 1
        && parameters.get(0) instanceof Value.Int statement) {
      return new Outcome.Table(
          List.of(Heading.named("insert_id", BigInteger.class)),
          List.copyOf(cursor((int) statement.value()).keys).stream()
              .map(Collections::singletonList));
    }
    Outcome outcome =
        text.at(0).is("TWINBASE")
            ? Metadata.ask(conversation.backend, text.at(1).text(), parameters)
            : conversation.execute(text, parameters);
    cursor.keys.addAll(outcome instanceof Outcome.Count count ? count.keys() : List.of());
    return outcome;
  }

  /** Either many texts, or the prepared one with many lists of parameters. */
  Service.Response batch(int statement, List<String> texts, List<List<Value>> parameters) {
    Cursor cursor = cursor(statement);
    cursor.keys.clear();
    List<Long> counts = new ArrayList<>();
    try {
      for (int place = 0; place < texts.size() + parameters.size(); place++) {
        Outcome outcome =
            texts.isEmpty()
                ? run(cursor, cursor.prepared, parameters.get(place))
                : run(cursor, new SqlText(texts.get(place)), List.of());
        if (outcome instanceof Outcome.Table table) {
          table.rows().close();
        }
        counts.add(
            outcome instanceof Outcome.Count count
                ? count.rows()
                : (long) Statement.SUCCESS_NO_INFO);
      }
    } catch (RuntimeException e) {
      throw new BrokenBatch(counts, e);
    }
    return new Service.ExecuteBatchResponse(
        id, statement, counts.stream().mapToLong(Long::longValue).toArray(), false, NOWHERE);
  }

  Service.Response fetch(int statement) {
    return new Service.FetchResponse(cursor(statement).next(), false, false, NOWHERE);
  }

  Service.Response close(int statement) {
    Optional.ofNullable(cursors.remove(statement)).ifPresent(Cursor::close);
    return new Service.CloseStatementResponse(NOWHERE);
  }

  void say(String sql) {
    conversation.execute(new SqlText(sql), List.of());
  }

  /** A client sends all that it was last told, so only what differs from that is meant. */
  Service.Response sync(ConnectionPropertiesImpl wanted) {
    changed(wanted, ConnectionPropertiesImpl::isAutoCommit)
        .ifPresent(on -> say("SET autocommit = " + (on ? 1 : 0)));
    Optional<Integer> isolation =
        changed(wanted, ConnectionPropertiesImpl::getTransactionIsolation);
    Optional<String> catalog = changed(wanted, ConnectionPropertiesImpl::getCatalog);
    boolean readOnly = Boolean.TRUE.equals(wanted.isReadOnly());
    ConnectionPropertiesImpl last = told;
    told =
        conversation.backend.send(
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
  void end() {
    conversation.close();
    cursors.values().forEach(Cursor::close);
  }
}
