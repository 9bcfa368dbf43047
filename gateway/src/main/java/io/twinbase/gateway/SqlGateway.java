package io.twinbase.gateway;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Runner;
import io.twinbase.engine.report.JsonObject;
import io.twinbase.engine.sync.Request;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.migration.Migrations;
import io.twinbase.gateway.migration.Switchboard;
import io.twinbase.gateway.protocol.Protocol;
import io.twinbase.gateway.session.Conversation;
import io.twinbase.gateway.session.WriteGate;
import io.twinbase.gateway.switched.Routes;
import io.twinbase.gateway.switched.Settler;
import io.twinbase.server.Gateway;
import io.twinbase.spi.Refusal;

/** The parts of a gateway, put together. */
final class SqlGateway implements Gateway {
  private final Routes routes;
  private final WriteGate gate = new WriteGate();
  private final Protocol protocol;
  private final Migrations migrations;
  private final Switchboard switchboard;
  private final Settler settler;

  SqlGateway(Runner runner) {
    routes = new Routes(runner);
    protocol = new Protocol(mayWrite -> new Conversation(routes, gate, mayWrite));
    migrations = new Migrations(routes, gate);
    switchboard = new Switchboard(routes, gate, runner.twinbase().notices());
    settler = new Settler(routes);
  }

  @Override
  public byte[] answer(byte[] request, String caller, boolean readOnly) {
    return protocol.answer(request, caller, readOnly);
  }

  @Override
  public void perform(Request request) {
    try {
      if (request instanceof Request.Migrate migrate) {
        migrations.migrate(migrate.mapping(), migrate.mode());
      } else if (request instanceof Request.Switch change) {
        switchboard.switchOver(change.mappings(), change.back());
      }
    } catch (SqlFault | Refusal fault) {
      throw Problem.unreachable(
          String.valueOf(fault.getMessage()), "See 'twinbase status', and try again.", fault);
    }
  }

  @Override
  public Value report() {
    return JsonObject.object()
        .with("store", routes.storeName())
        .with("connections", protocol.connections())
        .with("held_writes", gate.countHeld())
        .with(
            "tables",
            JsonObject.array(
                routes.levers.movable(routes.patience()), movable -> report(movable.mapping())))
        .done();
  }

  private Value report(Mapping mapping) {
    String table = mapping.root().table().name();
    boolean switched = routes.switched().containsValue(mapping.name());
    return JsonObject.object()
        .with("mapping", mapping.name())
        .with("table", table)
        .with(
            "served_by",
            mapping.store(switched ? mapping.columnSide().other() : mapping.columnSide()))
        .with("switched", switched)
        .with(
            "migrating", migrations.modeOf(mapping.name()).map(Request.Mode::toString).orElse(null))
        .with("holding", gate.isHolding(table))
        .with("unsynced", routes.backlog.count(table))
        .with("verified_at", switchboard.verifiedAt(mapping.name()).orElse(null))
        .with(
            "pause_ms",
            switchboard
                .pauseOf(mapping.name())
                .<Value>map(pause -> new Value.Int(pause.toMillis()))
                .orElse(Value.Null.NULL))
        .done();
  }

  @Override
  public void close() {
    settler.close();
    protocol.close();
    routes.close();
  }
}
