package dev.ktrail.symbols.elf;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Kernel memory as an ELF core file, whose PT_LOAD segments map addresses to offsets: /proc/kcore, or the copy that
 * {@code perf record --kcore} makes. It is read without a channel, which an interrupt would close. For one thread.
 */
public final class Kcore implements AutoCloseable {
    /** @param stored how much of {@code length} lies within the file's size */
    private record Segment(long address, long length, long offset, long stored) {}

    private final RandomAccessFile file;
    private final List<Segment> segments = new ArrayList<>();
    /** The segment of the last read, where the search for the next begins. */
    private int latest;

    private Kcore(RandomAccessFile file) {
        this.file = file;
    }

    /** Takes over the running kernel's file, which has a segment for each range of RAM. */
    public static Kcore ofRunning(RandomAccessFile file) throws IOException {
        return open(file, Character.MAX_VALUE);
    }

    public static Kcore ofCopy(Path path) throws IOException {
        return open(new RandomAccessFile(path.toFile(), "r"), ElfHeaders.MAX_SEGMENTS);
    }

    private static Kcore open(RandomAccessFile file, int maxSegments) throws IOException {
        Kcore kcore = new Kcore(file);
        try {
            kcore.readSegments(maxSegments);
            return kcore;
        } catch (IOException e) {
            kcore.close();
            throw e;
        }
    }

    /** Fills the array. Memory that is in a segment but not mapped reads as zeros. */
    public void read(long address, byte[] into) throws IOException {
        for (int tried = 0; tried < segments.size(); tried++, latest = (latest + 1) % segments.size()) {
            Segment segment = segments.get(latest);
            long offset = address - segment.address();
            if (offset >= 0 && offset <= segment.length() - into.length) {
                readAt(segment.offset() + offset, into);
                return;
            }
        }
        throw new IOException("it does not hold that part of the kernel");
    }

    /** Whether a copy holds all that its header promises. */
    public boolean whole() {
        return segments.stream().allMatch(segment -> segment.stored() == segment.length());
    }

    /** As many of these bytes as a copy has, from the first on. */
    public byte[] readStored(long address, int bytes) throws IOException {
        Segment segment = storing(address);
        if (segment == null) {
            return new byte[0];
        }
        long offset = address - segment.address();
        byte[] stored = new byte[(int) Math.clamp(bytes, 0, segment.stored() - offset)];
        readAt(segment.offset() + offset, stored);
        return stored;
    }

    /** The same for a long stretch; null if it has none of it. */
    public @Nullable Blob blob(long address, long bytes) throws IOException {
        Segment segment = storing(address);
        long stored = segment == null ? 0 : segment.stored() - (address - segment.address());
        long total = Math.clamp(bytes, 0, Math.min(stored, Blob.MAX_BYTES));
        BlobBuilder blob = new BlobBuilder();
        for (long done = 0; done < total; done += Blob.CHUNK_BYTES) {
            byte[] part = readStored(address + done, (int) Math.min(Blob.CHUNK_BYTES, total - done));
            blob.append(part, 0, part.length);
        }
        return total == 0 ? null : blob.build();
    }

    private @Nullable Segment storing(long address) {
        for (Segment segment : segments) {
            if (Long.compareUnsigned(address - segment.address(), segment.stored()) < 0) {
                return segment;
            }
        }
        return null;
    }

    private void readSegments(int maxSegments) throws IOException {
        ByteBuffer header = littleEndian(0, ElfHeaders.HEADER_BYTES);
        if (header.getInt(0) != ElfHeaders.MAGIC) {
            throw new IOException("it is no ELF file");
        }
        int count = header.getChar(56);
        if (count > maxSegments) {
            throw new IOException("it has more segments than the limit of " + maxSegments);
        }
        ByteBuffer table = littleEndian(header.getLong(32), count * ElfHeaders.SEGMENT_BYTES);
        long size = file.length();
        for (int at = 0; at < table.limit(); at += ElfHeaders.SEGMENT_BYTES) {
            if (table.getInt(at) == ElfHeaders.PT_LOAD) {
                long offset = table.getLong(at + 8);
                long length = table.getLong(at + 32);
                long stored = offset < 0 ? 0 : Math.clamp(length, 0, Math.max(0, size - offset));
                segments.add(new Segment(table.getLong(at + 16), length, offset, stored));
            }
        }
    }

    private ByteBuffer littleEndian(long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        readAt(offset, bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private void readAt(long offset, byte[] into) throws IOException {
        file.seek(offset);
        try {
            file.readFully(into);
        } catch (EOFException e) {
            throw new IOException("it is empty or cut short", e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
