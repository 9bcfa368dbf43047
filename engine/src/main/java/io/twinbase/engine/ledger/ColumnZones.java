package io.twinbase.engine.ledger;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.TimeZoneChange;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimes;
import io.twinbase.core.value.Key;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The zones in which a mapping's columns of local times are read, as a part of its {@link Layout}.
 *
 * @param zones by side and {@link Layout#nameOf field}, each zone that is not UTC
 */
public record ColumnZones(Map<String, String> zones) {
  static final ColumnZones NONE = new ColumnZones(Map.of());

  static ColumnZones of(Mapping mapping) {
    Map<String, String> zones = new LinkedHashMap<>();
    collect(mapping.root(), RowPath.ROOT, mapping.columnSide(), zones);
    mapping
        .root()
        .fields()
        .forEach(
            binding ->
                zones.put(
                    nameOf(
                        mapping.columnSide().other(),
                        Layout.nameOf(new Field(RowPath.ROOT, binding.name()))),
                    mirrorZone(mapping, binding).getId()));
    zones.values().removeIf(ZoneOffset.UTC.getId()::equals);
    return new ColumnZones(zones);
  }

  private static void collect(Node node, RowPath path, Side side, Map<String, String> zones) {
    for (Binding binding : node.fields()) {
      zones.put(
          nameOf(side, Layout.nameOf(new Field(path, binding.name()))),
          LocalTimes.zoneOf(binding.column().type()).getId());
    }
    node.embeds().forEach(embed -> collect(embed, path.child(embed.name(), Key.NONE), side, zones));
  }

  private static ZoneId mirrorZone(Mapping mapping, Binding binding) {
    ColumnType type = mapping.mirrored().get(binding.name());
    return type == null ? ZoneOffset.UTC : LocalTimes.zoneOf(type);
  }

  /** The zones of a key's column on both sides, as text that is empty if they are UTC. */
  static String ofKey(Mapping mapping, Binding part) {
    ZoneId own = LocalTimes.zoneOf(part.column().type());
    ZoneId mirror = mirrorZone(mapping, part);
    return own.equals(ZoneOffset.UTC) && mirror.equals(ZoneOffset.UTC)
        ? ""
        : " in " + own + " and " + mirror;
  }

  private static String nameOf(Side side, String field) {
    return side + " " + field;
  }

  private ZoneId zoneOf(Side side, String field) {
    return ZoneId.of(zones.getOrDefault(nameOf(side, field), ZoneOffset.UTC.getId()));
  }

  Optional<TimeZoneChange> changeSince(ColumnZones earlier, Side side, String field) {
    return Optional.of(new TimeZoneChange(earlier.zoneOf(side, field), zoneOf(side, field)))
        .filter(change -> !change.from().equals(change.to()));
  }
}
