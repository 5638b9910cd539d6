package dev.ktrail.perfdata;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The copy of kernel code that {@code perf record --kcore} makes: an ELF core file with a few loadable segments. */
final class Kcore implements AutoCloseable {
    private static final int ELF_MAGIC = 0x464c457f;
    private static final int HEADER_BYTES = 64;
    private static final int SEGMENT_BYTES = 56;
    private static final int MAX_SEGMENTS = 1024;
    private static final int PT_LOAD = 1;

    private record Segment(long address, long offset, long bytes) {}

    private final FileChannel file;
    private final List<Segment> segments = new ArrayList<>();
    private boolean whole;

    private Kcore(FileChannel file) {
        this.file = file;
    }

    static Kcore open(Path path) throws IOException {
        Kcore kcore = new Kcore(FileChannel.open(path));
        try {
            kcore.readSegments();
            return kcore;
        } catch (IOException e) {
            kcore.close();
            throw e;
        }
    }

    private void readSegments() throws IOException {
        ByteBuffer header = FileFormat.read(file, 0, HEADER_BYTES);
        if (header.limit() < HEADER_BYTES || header.getInt(0) != ELF_MAGIC || header.getChar(56) > MAX_SEGMENTS) {
            return;
        }
        ByteBuffer table = FileFormat.read(file, header.getLong(32), header.getChar(56) * SEGMENT_BYTES);
        whole = table.limit() == header.getChar(56) * SEGMENT_BYTES;
        while (table.remaining() >= SEGMENT_BYTES) {
            ByteBuffer row = FileFormat.take(table, SEGMENT_BYTES);
            long offset = row.getLong(8);
            if (row.getInt(0) == PT_LOAD) {
                long present = offset < 0 ? 0 : Math.clamp(row.getLong(32), 0, Math.max(0, file.size() - offset));
                whole &= present == row.getLong(32);
                segments.add(new Segment(row.getLong(16), offset, present));
            }
        }
    }

    /** Whether the file holds all that its header promises. */
    boolean whole() {
        return whole;
    }

    /** How many of these bytes it has, from the first on. */
    long available(long address, long bytes) {
        Segment segment = segmentAt(address);
        return segment == null ? 0 : Math.clamp(bytes, 0, segment.bytes() - (address - segment.address()));
    }

    byte[] read(long address, int bytes) throws IOException {
        Segment segment = segmentAt(address);
        if (segment == null) {
            return new byte[0];
        }
        return FileFormat.array(
                FileFormat.read(file, segment.offset() + address - segment.address(), (int) available(address, bytes)));
    }

    /** As many of these bytes as it has; null if none. */
    @Nullable
    Blob blob(long address, long bytes) throws IOException {
        long total = Math.min(available(address, bytes), Blob.MAX_BYTES);
        BlobBuilder blob = new BlobBuilder();
        for (long done = 0; done < total; done += Blob.CHUNK_BYTES) {
            byte[] part = read(address + done, (int) Math.min(Blob.CHUNK_BYTES, total - done));
            blob.append(part, 0, part.length);
        }
        return total == 0 ? null : blob.build();
    }

    private @Nullable Segment segmentAt(long address) {
        for (Segment segment : segments) {
            if (Long.compareUnsigned(address - segment.address(), segment.bytes()) < 0) {
                return segment;
            }
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
