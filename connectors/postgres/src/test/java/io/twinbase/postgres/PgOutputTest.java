package io.twinbase.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class PgOutputTest {
  @Test
  void aMessageThatCannotBeDecodedIsAGap() {
    PgOutput output =
        new PgOutput(
            List.of(),
            Map.of(),
            relation -> List.of(),
            new OwnCommits(),
            OriginMessage.NONE,
            0,
            xid -> {});
    List<FeedEvent> events = new ArrayList<>();
    output.read(new WalStream.Data(1, ByteBuffer.wrap(new byte[] {'I', 0})), events::add);
    assertThat(events).hasExactlyElementsOfTypes(FeedEvent.Gap.class);
  }
}
