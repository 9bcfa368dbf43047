package io.twinbase.standin.couchbase;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A message of the memcached binary protocol. In a request, {@code status} holds the partition
 * number.
 *
 * @see <a href="https://github.com/couchbase/kv_engine/blob/master/docs/BinaryProtocol.md">The
 *     protocol</a>
 */
@SuppressWarnings("ArrayRecordComponent")
record MemcachedPacket(
    int magic,
    int opcode,
    int status,
    int opaque,
    long cas,
    byte[] frames,
    byte[] extras,
    byte[] key,
    byte[] value) {
  static final int REQUEST = 0x80;
  static final int RESPONSE = 0x81;
  static final byte[] NOTHING = {};

  private static final int FRAMED_REQUEST = 0x08;
  private static final int HEADER = 24;

  static MemcachedPacket read(DataInputStream in) throws IOException {
    ByteBuffer header = ByteBuffer.wrap(bytes(in, HEADER));
    int magic = header.get(0) & 0xff;
    int frames = magic == FRAMED_REQUEST ? header.get(2) & 0xff : 0;
    int key = magic == FRAMED_REQUEST ? header.get(3) & 0xff : header.getShort(2) & 0xffff;
    int extras = header.get(4) & 0xff;
    return new MemcachedPacket(
        magic == FRAMED_REQUEST ? REQUEST : magic,
        header.get(1) & 0xff,
        header.getShort(6) & 0xffff,
        header.getInt(12),
        header.getLong(16),
        bytes(in, frames),
        bytes(in, extras),
        bytes(in, key),
        bytes(in, header.getInt(8) - frames - extras - key));
  }

  private static byte[] bytes(DataInputStream in, int count) throws IOException {
    byte[] bytes = new byte[count];
    in.readFully(bytes);
    return bytes;
  }

  /** Returns the buffer's whole capacity, including the zeros after the bytes that were written. */
  static byte[] whole(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.capacity()];
    buffer.get(0, bytes);
    return bytes;
  }

  /** Serializes the packet without its framing extras. */
  byte[] bytes() {
    int body = extras.length + key.length + value.length;
    return ByteBuffer.allocate(HEADER + body)
        .put((byte) magic)
        .put((byte) opcode)
        .putShort((short) key.length)
        .put((byte) extras.length)
        .put((byte) 0)
        .putShort((short) status)
        .putInt(body)
        .putInt(opaque)
        .putLong(cas)
        .put(extras)
        .put(key)
        .put(value)
        .array();
  }

  /**
   * Returns whether the packet has a framing extra of this kind. The first byte of each frame holds
   * its kind and length.
   */
  boolean hasFrame(int kind) {
    for (int at = 0; at < frames.length; at += 1 + (frames[at] & 0xf)) {
      if ((frames[at] & 0xff) >> 4 == kind) {
        return true;
      }
    }
    return false;
  }

  MemcachedPacket with(byte[] otherKey, byte[] otherValue) {
    return new MemcachedPacket(
        magic, opcode, status, opaque, cas, frames, extras, otherKey, otherValue);
  }

  MemcachedPacket reply(int outcome, byte[] replyExtras, byte[] content) {
    return new MemcachedPacket(
        RESPONSE, opcode, outcome, opaque, 0, NOTHING, replyExtras, NOTHING, content);
  }

  MemcachedPacket reply(byte[] content) {
    return reply(0, NOTHING, content);
  }
}
