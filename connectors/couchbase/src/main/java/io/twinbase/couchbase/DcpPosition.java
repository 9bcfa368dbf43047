package io.twinbase.couchbase;

import static java.util.stream.Collectors.joining;

import com.couchbase.client.dcp.highlevel.SnapshotMarker;
import com.couchbase.client.dcp.highlevel.StreamOffset;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes the stream offset of each of a bucket's partitions as one feed position. */
final class DcpPosition {
  private static final String PREFIX = "dcp ";
  private static final int RADIX = Character.MAX_RADIX;

  private DcpPosition() {}

  static String print(List<StreamOffset> offsets) {
    return offsets.stream()
        .map(
            offset ->
                LongStream.of(
                        offset.getVbuuid(),
                        offset.getSeqno(),
                        offset.getSeqno() - offset.getSnapshot().getStartSeqno(),
                        offset.getSnapshot().getEndSeqno() - offset.getSeqno(),
                        offset.getCollectionsManifestUid())
                    .mapToObj(number -> Long.toUnsignedString(number, RADIX))
                    .collect(joining(",")))
        .collect(joining(" ", PREFIX, ""));
  }

  static Optional<List<StreamOffset>> parse(@Nullable String token) {
    return Optional.ofNullable(token)
        .filter(text -> text.startsWith(PREFIX))
        .map(
            text ->
                Stream.of(text.substring(PREFIX.length()).split(" ", -1))
                    .map(DcpPosition::offset)
                    .toList());
  }

  private static StreamOffset offset(String text) {
    long[] parts =
        Stream.of(text.split(",", -1))
            .mapToLong(number -> Long.parseUnsignedLong(number, RADIX))
            .toArray();
    return new StreamOffset(
        parts[0], parts[1], new SnapshotMarker(parts[1] - parts[2], parts[1] + parts[3]), parts[4]);
  }
}
