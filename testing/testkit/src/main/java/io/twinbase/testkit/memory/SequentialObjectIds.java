package io.twinbase.testkit.memory;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.ObjectIds;
import io.twinbase.core.value.Value;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The ObjectIds of a store in memory. They are counted, so that a seeded run replays exactly. */
public final class SequentialObjectIds implements DocumentValueCodec, ObjectIds {
  private final AtomicLong count = new AtomicLong();

  @Override
  public Optional<ObjectIds> objectIds() {
    return Optional.of(this);
  }

  @Override
  public Value generate() {
    return new Value.Foreign("oid" + count.incrementAndGet());
  }

  @Override
  public boolean isObjectId(Value value) {
    return value instanceof Value.Foreign;
  }

  @Override
  public Optional<Value> parse(Value text) {
    return Optional.empty();
  }
}
