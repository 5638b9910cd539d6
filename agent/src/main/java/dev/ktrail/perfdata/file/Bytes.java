package dev.ktrail.perfdata.file;

import dev.ktrail.format.DamagedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Little-endian output that grows as needed, for one record or one section at a time. */
public final class Bytes {
    /** Perf pads the strings of its header to this. */
    private static final int NAME_ALIGNMENT = 64;

    private ByteBuffer bytes = FileFormat.buffer(256);

    public Bytes clear() {
        bytes.clear();
        return this;
    }

    /** Starts over with a record's header, whose size {@link #record} fills in. */
    public Bytes begin(int type, int misc) {
        return clear().u32(type).u16(misc).u16(0);
    }

    Bytes u8(int value) {
        room(1).put((byte) value);
        return this;
    }

    public Bytes u16(int value) {
        room(2).putShort((short) value);
        return this;
    }

    public Bytes u32(int value) {
        room(4).putInt(value);
        return this;
    }

    public Bytes u64(long value) {
        room(8).putLong(value);
        return this;
    }

    public Bytes put(byte[] values) {
        room(values.length).put(values);
        return this;
    }

    public Bytes put(ByteBuffer from, int offset, int length) {
        ByteBuffer to = room(length);
        to.put(to.position(), from, offset, length).position(to.position() + length);
        return this;
    }

    /** With a closing NUL. */
    public Bytes text(String text) {
        return put(text.getBytes(StandardCharsets.UTF_8)).u8(0);
    }

    public Bytes sizedText(String text) {
        byte[] plain = text.getBytes(StandardCharsets.UTF_8);
        int length = Math.ceilDiv(plain.length + 1, NAME_ALIGNMENT) * NAME_ALIGNMENT;
        return u32(length).put(Arrays.copyOf(plain, length));
    }

    public Bytes align() {
        while (size() % 8 != 0) {
            u8(0);
        }
        return this;
    }

    public int size() {
        return bytes.position();
    }

    /** Holds the content from index 0 to {@link #size}, until the next change. */
    public ByteBuffer content() {
        return bytes;
    }

    /** Ends the record that {@link #begin} started. */
    public Bytes record() {
        if (size() > FileFormat.MAX_RECORD_BYTES) {
            throw new DamagedException("a record of " + size() + " bytes is too large for perf's format");
        }
        bytes.putShort(6, (short) size());
        return this;
    }

    public byte[] toArray() {
        return FileFormat.array(bytes.slice(0, size()));
    }

    public void writeTo(FileChannel file, long offset) throws IOException {
        ByteBuffer rest = bytes.slice(0, size());
        while (rest.hasRemaining()) {
            file.write(rest, offset + rest.position());
        }
    }

    private ByteBuffer room(int needed) {
        if (bytes.remaining() < needed) {
            bytes = FileFormat.buffer(2 * (size() + needed)).put(bytes.flip());
        }
        return bytes;
    }
}
