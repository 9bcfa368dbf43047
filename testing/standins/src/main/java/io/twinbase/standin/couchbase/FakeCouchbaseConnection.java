package io.twinbase.standin.couchbase;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ShortBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Serves one client's connection to the fake Couchbase server. It forwards logins and document
 * operations to CouchbaseMock, and handles collections, topology and DCP itself.
 */
final class FakeCouchbaseConnection implements Runnable {
  // CouchbaseMock provides extended attributes, extended errors and bucket selection. This class
  // adds framing extras, durability, collections and preserved expiry.
  private static final Set<Integer> MOCKS_FEATURES = Set.of(0x06, 0x07, 0x08);
  private static final Set<Integer> ADDED_FEATURES = Set.of(0x10, 0x11, 0x12, 0x14);
  // The opcodes of get, set, add, replace, delete, the counters, touches, locks, and the two
  // sub-document operations.
  private static final Set<Integer> ON_DOCUMENTS =
      Set.of(0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x1c, 0x1d, 0x94, 0x95, 0xd0, 0xd1);
  private static final int MUTATE_IN = 0xd1;
  private static final int DURABLE = 1;
  private static final int KEEPS_EXPIRY = 5;
  private static final int ROLLBACK = 0x23;
  private static final int UNKNOWN_COLLECTION = 0x88;

  private final FakeCouchbaseServer server;
  private final FakeCouchbaseDataNode node;
  private final Socket client;
  private final Socket mock;
  private final DataInputStream fromMock;
  private final Map<Integer, FakeDcpStream> streams = new HashMap<>();

  private boolean hasBucket;
  private boolean sendsExpirations;

  FakeCouchbaseConnection(FakeCouchbaseServer server, FakeCouchbaseDataNode node, Socket client)
      throws IOException {
    this.server = server;
    this.node = node;
    this.client = client;
    client.setTcpNoDelay(true);
    mock = new Socket(InetAddress.getLoopbackAddress(), node.mock.getPort());
    mock.setTcpNoDelay(true);
    fromMock = new DataInputStream(new BufferedInputStream(mock.getInputStream()));
  }

  @Override
  public void run() {
    try (client;
        mock) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(client.getInputStream()));
      while (true) {
        MemcachedPacket request = MemcachedPacket.read(in);
        if (request.magic() == MemcachedPacket.REQUEST) {
          server.admit(request, () -> serve(request));
        }
      }
    } catch (IOException | UncheckedIOException closed) {
      // The client has gone.
    }
  }

  private void serve(MemcachedPacket request) {
    synchronized (node) {
      try {
        send(List.of(replyTo(request)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      server.stream();
    }
  }

  private MemcachedPacket replyTo(MemcachedPacket request) throws IOException {
    return switch (request.opcode()) {
      case 0x1f -> hello(request);
      case 0x0b -> request.reply("7.6.0".getBytes(UTF_8));
      case 0x89 -> {
        MemcachedPacket selected = forward(request);
        hasBucket = selected.status() == 0;
        yield selected;
      }
      case 0xb5 -> request.reply(server.topology(hasBucket).getBytes(UTF_8));
      case 0xba -> request.reply(node.manifest.json().getBytes(UTF_8));
      case 0xbb -> {
        String[] path =
            new String(request.value().length > 0 ? request.value() : request.key(), UTF_8)
                .split("\\.", 2);
        yield node.manifest
            .idOf(path[0], path[1])
            .map(
                id ->
                    request.reply(
                        0,
                        ByteBuffer.allocate(12).putLong(node.manifest.version()).putInt(id).array(),
                        MemcachedPacket.NOTHING))
            .orElseGet(() -> unknownCollection(request));
      }
      case 0x5e -> {
        if (new String(request.key(), UTF_8).equals("enable_expiry_opcode")) {
          sendsExpirations = new String(request.value(), UTF_8).equals("true");
        }
        yield request.reply(MemcachedPacket.NOTHING);
      }
      // These opcodes open a DCP connection and acknowledge its messages.
      case 0x50, 0x5d -> request.reply(MemcachedPacket.NOTHING);
      case 0x48 -> {
        ByteBuffer heads = ByteBuffer.allocate(10 * FakeCouchbaseDataNode.PARTITIONS);
        IntStream.range(0, FakeCouchbaseDataNode.PARTITIONS)
            .forEach(
                partition ->
                    heads
                        .putShort((short) partition)
                        .putLong(node.partitions.get(partition).log.size()));
        yield request.reply(heads.array());
      }
      case 0x54 -> request.reply(node.partitions.get(request.status()).failoverLog());
      case 0x53 -> openStream(request);
      default -> ON_DOCUMENTS.contains(request.opcode()) ? onDocument(request) : forward(request);
    };
  }

  private MemcachedPacket hello(MemcachedPacket request) throws IOException {
    ShortBuffer asked = ByteBuffer.wrap(request.value()).asShortBuffer();
    List<Integer> features = IntStream.range(0, asked.limit()).map(asked::get).boxed().toList();
    forward(
        request.with(
            request.key(), shorts(features.stream().filter(MOCKS_FEATURES::contains).toList())));
    return request.reply(
        shorts(
            features.stream()
                .filter(
                    feature -> MOCKS_FEATURES.contains(feature) || ADDED_FEATURES.contains(feature))
                .toList()));
  }

  private static byte[] shorts(List<Integer> numbers) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * numbers.size());
    numbers.forEach(number -> bytes.putShort(number.shortValue()));
    return bytes.array();
  }

  private MemcachedPacket unknownCollection(MemcachedPacket request) {
    return request.reply(
        UNKNOWN_COLLECTION,
        MemcachedPacket.NOTHING,
        "{\"manifest_uid\":\"%x\"}".formatted(node.manifest.version()).getBytes(UTF_8));
  }

  private MemcachedPacket onDocument(MemcachedPacket request) throws IOException {
    if (!node.manifest.has(FakeCouchbaseCollectionManifest.collectionOf(request.key()))) {
      return unknownCollection(request);
    }
    node.clearsExpiry =
        request.opcode() == MUTATE_IN
            && request.extras().length < 4
            && !request.hasFrame(KEEPS_EXPIRY);
    MemcachedPacket reply =
        forward(request.with(FakeCouchbaseDataNode.encodeKey(request.key()), request.value()));
    node.clearsExpiry = false;
    if (request.hasFrame(DURABLE)) {
      node.persist(request.status());
    }
    return reply;
  }

  private MemcachedPacket forward(MemcachedPacket request) throws IOException {
    mock.getOutputStream().write(request.bytes());
    return MemcachedPacket.read(fromMock);
  }

  private MemcachedPacket openStream(MemcachedPacket request) {
    FakeVBucketHistory partition = node.partitions.get(request.status());
    FakeDcpStream stream = new FakeDcpStream(request, partition, sendsExpirations);
    OptionalLong rollback = stream.rollback();
    if (rollback.isPresent()) {
      return request.reply(
          ROLLBACK,
          MemcachedPacket.NOTHING,
          ByteBuffer.allocate(8).putLong(rollback.getAsLong()).array());
    }
    streams.put(request.status(), stream);
    return request.reply(partition.failoverLog());
  }

  /** Sends the pending messages of this connection's DCP streams. */
  void stream() {
    streams.values().forEach(stream -> send(stream.nextSnapshot()));
    streams.values().removeIf(FakeDcpStream::hasEnded);
  }

  private void send(List<MemcachedPacket> packets) {
    if (!packets.isEmpty() && !client.isClosed()) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      packets.forEach(packet -> bytes.writeBytes(packet.bytes()));
      try {
        bytes.writeTo(client.getOutputStream());
      } catch (IOException gone) {
        close();
      }
    }
  }

  boolean isClosed() {
    return client.isClosed();
  }

  void close() {
    try {
      client.close();
    } catch (IOException alreadyBroken) {
      // Nothing is left to release.
    }
  }
}
