package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.endpoint.Endpoint;

/** One side of one route. */
record Lane(Route route, Side side) {
  int id() {
    return route.state().lane(side);
  }

  Lane opposite() {
    return route.lane(side.other());
  }

  Endpoint endpoint() {
    return route.wired().endpoints().get(side);
  }

  Place place() {
    return route.mapping().places().get(side);
  }

  String store() {
    return place().store();
  }

  /** Whether its edits are passed on, so that it has a feed. */
  boolean sends() {
    return route.mapping().sends(side);
  }
}
