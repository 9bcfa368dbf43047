package io.twinbase.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class PgOutputDecoderTest {
  @Test
  void aMessageThatCannotBeDecodedIsAGap() {
    PgOutputDecoder output =
        new PgOutputDecoder(
            List.of(),
            Map.of(),
            relation -> List.of(),
            new OwnCommitTracker(),
            OwnTransactionWalMarker.NONE,
            0,
            xid -> {});
    List<FeedEvent> events = new ArrayList<>();
    output.read(new WalStream.Data(1, ByteBuffer.wrap(new byte[] {'I', 0})), events::add);
    assertThat(events).hasExactlyElementsOfTypes(FeedEvent.HistoryLost.class);
  }
}
