package io.twinbase.ledger;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.TimeZoneRecordStateMigrator;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Key;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The zones in which a mapping's columns of local times are read, as a part of its {@link
 * MappingLayout}.
 *
 * @param zones by side and {@link MappingLayout#nameOf field}, each zone that is not UTC
 */
public record ColumnTimeZones(Map<String, String> zones) {
  static final ColumnTimeZones NONE = new ColumnTimeZones(Map.of());

  static ColumnTimeZones of(Mapping mapping) {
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
                        MappingLayout.nameOf(new FieldPath(RowPath.ROOT, binding.name()))),
                    mirrorZone(mapping, binding).getId()));
    zones.values().removeIf(ZoneOffset.UTC.getId()::equals);
    return new ColumnTimeZones(zones);
  }

  private static void collect(TableNode node, RowPath path, Side side, Map<String, String> zones) {
    for (ColumnBinding binding : node.fields()) {
      zones.put(
          nameOf(side, MappingLayout.nameOf(new FieldPath(path, binding.name()))),
          LocalTimeConverter.zoneOf(binding.column().type()).getId());
    }
    node.embeds().forEach(embed -> collect(embed, path.child(embed.name(), Key.NONE), side, zones));
  }

  private static ZoneId mirrorZone(Mapping mapping, ColumnBinding binding) {
    ColumnType type = mapping.mirrored().get(binding.name());
    return type == null ? ZoneOffset.UTC : LocalTimeConverter.zoneOf(type);
  }

  /** The zones of a key's column on both sides, as text that is empty if they are UTC. */
  static String ofKey(Mapping mapping, ColumnBinding part) {
    ZoneId own = LocalTimeConverter.zoneOf(part.column().type());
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

  Optional<TimeZoneRecordStateMigrator> changeSince(
      ColumnTimeZones earlier, Side side, String field) {
    return Optional.of(
            new TimeZoneRecordStateMigrator(earlier.zoneOf(side, field), zoneOf(side, field)))
        .filter(change -> !change.from().equals(change.to()));
  }
}
