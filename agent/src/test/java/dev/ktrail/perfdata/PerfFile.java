package dev.ktrail.perfdata;

import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Makes up a perf.data, with the offsets of linux/perf_event.h and of perf's own description of the format. */
final class PerfFile {
    static final long IP = 1;
    static final long TID = 1 << 1;
    static final long TIME = 1 << 2;
    static final long ID = 1 << 6;
    static final long CPU = 1 << 7;
    static final long IDENTIFIER = 1 << 16;
    /** What {@link #sample} and {@link #trailer} write. */
    static final long PLAIN = IDENTIFIER | IP | TID | TIME | CPU;

    static final long SAMPLE_ID_ALL = 1 << 18;
    static final long TEXT_POKE = 1L << 33;

    private final List<byte[]> attrs = new ArrayList<>();
    private final ByteArrayOutputStream records = new ByteArrayOutputStream();

    /** A timer event. The nth that is added has the id 100 + n, from 0. */
    static ByteBuffer attr(int bytes, long sampleType, long flags) {
        return buffer(bytes)
                .putInt(0, 1)
                .putInt(4, bytes)
                .putLong(24, sampleType)
                .putLong(40, flags);
    }

    /** One event in the {@link #PLAIN} layout, which also reports pokes. */
    static PerfFile plain() {
        return new PerfFile().event(attr(128, PLAIN, SAMPLE_ID_ALL | TEXT_POKE));
    }

    static RecordBytes sample(long ip, int pid, long timeNs, int cpu) {
        return RecordBytes.sample(100, ip, pid, pid, timeNs).u64(cpu);
    }

    static RecordBytes trailer(RecordBytes body, int pid, long timeNs, int cpu) {
        return body.u32(pid).u32(pid).u64(timeNs, cpu, timeNs == 0 ? 0 : 100);
    }

    static RecordBytes mmap(int misc, int pid, long address, long length, long fileOffset, String path) {
        return new RecordBytes(1, misc)
                .u32(pid)
                .u32(pid)
                .u64(address, length, fileOffset)
                .text(path);
    }

    static RecordBytes round() {
        return new RecordBytes(68, 0);
    }

    PerfFile event(ByteBuffer attr) {
        attrs.add(FileFormat.array(attr));
        return this;
    }

    PerfFile add(RecordBytes... more) {
        for (RecordBytes record : more) {
            raw(record.build());
        }
        return this;
    }

    PerfFile raw(byte[] bytes) {
        records.writeBytes(bytes);
        return this;
    }

    byte[] records() {
        return records.toByteArray();
    }

    byte[] asPipe() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(FileFormat.array(buffer(16).put(magic()).putLong(16).flip()));
        for (int i = 0; i < attrs.size(); i++) {
            out.writeBytes(
                    new RecordBytes(64, 0).raw(attrs.get(i)).u64(100L + i).build());
        }
        out.writeBytes(records());
        return out.toByteArray();
    }

    byte[] asFile() {
        int entry = attrs.getFirst().length + 16;
        int attrsAt = 104 + 8 * attrs.size();
        int dataAt = attrsAt + entry * attrs.size();
        ByteBuffer out =
                buffer(dataAt + records.size()).put(magic()).putLong(104).putLong(entry);
        out.putLong(attrsAt)
                .putLong(dataAt - attrsAt)
                .putLong(dataAt)
                .putLong(records.size())
                .position(104);
        for (int i = 0; i < attrs.size(); i++) {
            out.putLong(100L + i);
        }
        for (int i = 0; i < attrs.size(); i++) {
            out.put(attrs.get(i)).putLong(104 + 8L * i).putLong(8);
        }
        return FileFormat.array(out.put(records()).flip());
    }

    static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static byte[] magic() {
        return "PERFILE2".getBytes(StandardCharsets.US_ASCII);
    }
}
