package dev.ktrail.format.perf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/** Builds ring records field by field, in the order of linux/perf_event.h and with its numbers. */
public final class RecordBytes {
    private final ByteBuffer bytes = ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN);

    public RecordBytes(int type, int misc) {
        bytes.putInt(type).putShort((short) misc).putShort((short) 0);
    }

    /** A sample's prefix; the caller adds the rest. */
    public static RecordBytes sample(long id, long ip, int pid, int tid, long timeNs) {
        return new RecordBytes(9, 0).u64(id).u64(ip).u32(pid).u32(tid).u64(timeNs);
    }

    public static RecordBytes poke(long address, byte[] before, byte[] after) {
        return new RecordBytes(20, 1)
                .u64(address)
                .u16(before.length)
                .u16(after.length)
                .raw(before)
                .raw(after)
                .pad();
    }

    public static RecordBytes ksymbol(long address, int length, int kind, boolean unregister, String name) {
        return new RecordBytes(17, 0)
                .u64(address)
                .u32(length)
                .u16(kind)
                .u16(unregister ? 1 : 0)
                .text(name);
    }

    public static RecordBytes comm(int pid, int tid, String name) {
        return new RecordBytes(3, 0x2000).u32(pid).u32(tid).text(name);
    }

    public static RecordBytes fork(int pid, int parentPid, int tid, int parentTid) {
        return new RecordBytes(7, 0)
                .u32(pid)
                .u32(parentPid)
                .u32(tid)
                .u32(parentTid)
                .u64(0);
    }

    /** A {@code perf_event_attr} in hex, with these {@code sample_type} bits beyond the prefix. */
    public static String attr(long sampleType, long registers) {
        ByteBuffer attr = ByteBuffer.allocate(128).order(ByteOrder.LITTLE_ENDIAN);
        attr.putInt(4, 128).putLong(24, 0x10007 | sampleType).putLong(96, registers);
        return HexFormat.of().formatHex(attr.array());
    }

    /** A batch that is not late: its records are ordered by their own times. */
    public static Batch.Records batch(RecordStream stream, int cpu, byte[]... records) {
        return batch(stream, cpu, 0, records);
    }

    public static Batch.Records batch(RecordStream stream, int cpu, long firstNs, byte[]... records) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Arrays.stream(records).forEach(all::writeBytes);
        ByteBuffer buffer = ByteBuffer.wrap(all.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
        return new Batch.Records(stream, cpu, firstNs, Long.MAX_VALUE, records.length, false, buffer);
    }

    public RecordBytes u16(int value) {
        bytes.putShort((short) value);
        return this;
    }

    public RecordBytes u32(int value) {
        bytes.putInt(value);
        return this;
    }

    public RecordBytes u64(long... values) {
        Arrays.stream(values).forEach(bytes::putLong);
        return this;
    }

    public RecordBytes raw(byte[] values) {
        bytes.put(values);
        return this;
    }

    /** NUL-ended and padded. */
    public RecordBytes text(String text) {
        return raw(text.getBytes(UTF_8)).raw(new byte[1]).pad();
    }

    public RecordBytes pad() {
        return raw(new byte[-bytes.position() & 7]);
    }

    public RecordBytes trailer(int pid, int tid, long timeNs) {
        return u32(pid).u32(tid).u64(timeNs).u64(1);
    }

    public byte[] build() {
        bytes.putShort(6, (short) bytes.position());
        return Arrays.copyOf(bytes.array(), bytes.position());
    }
}
