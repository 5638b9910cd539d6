package dev.ktrail.perfdata;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.perfdata.convert.Problems;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ReadableByteChannel;
import org.jspecify.annotations.Nullable;

/** Cuts one file or pipe into records, unpacking compressed ones. It only ever reads forwards. */
final class RecordReader implements AutoCloseable {
    private static final int WINDOW_BYTES = 128 << 10;

    private final ReadableByteChannel channel;
    private final String file;
    private final Problems problems;
    private final ByteBuffer window = emptyWindow();
    /** Where the records should end; negative if only the end of input tells. */
    private final long end;

    private @Nullable Decompressor decompressor;
    /** The file offset of the window's limit. */
    private long filled;

    private boolean finished;
    private boolean broken;

    /** {@code channel} stands at {@code offset}; it stays the caller's to close. */
    RecordReader(ReadableByteChannel channel, String file, FileHeader.Data data, Problems problems) {
        this.channel = channel;
        this.file = file;
        this.problems = problems;
        this.filled = data.offset();
        this.end = data.bytes() < 0 ? -1 : data.offset() + Math.min(data.bytes(), Long.MAX_VALUE - data.offset());
    }

    static ByteBuffer emptyWindow() {
        return ByteBuffer.allocateDirect(WINDOW_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .limit(0);
    }

    /** Takes the first record off a window, if all of it is there, and positions it after its header. */
    static @Nullable ByteBuffer split(ByteBuffer window) {
        if (window.remaining() < PerfRecord.HEADER_BYTES) {
            return null;
        }
        int size = window.getChar(window.position() + 6);
        if (size < PerfRecord.HEADER_BYTES) {
            throw new DamagedException("a record has the impossible size " + size);
        }
        return size > window.remaining() ? null : FileFormat.take(window, size).position(PerfRecord.HEADER_BYTES);
    }

    String file() {
        return file;
    }

    long offset() {
        return filled - window.remaining();
    }

    /** Whether the records ended early. */
    boolean broken() {
        return broken;
    }

    /** The next record, lent until the next call; null at the end, and where the way to the next record is lost. */
    @Nullable
    ByteBuffer next() throws IOException {
        try {
            while (!finished) {
                ByteBuffer inner = decompressor == null ? null : decompressor.next();
                ByteBuffer record = inner != null ? inner : nextOuter();
                if (record == null || inner != null || !unpack(record)) {
                    return record;
                }
            }
        } catch (DamagedException e) {
            stop(e.getMessage() + " near byte " + offset() + "; nothing after it can be read");
        }
        return null;
    }

    /** The bytes that follow some of perf's records outside their size; at most {@code keep} of them are returned. */
    ByteBuffer payload(long bytes, int keep) throws IOException {
        Bytes kept = new Bytes();
        long left = bytes < 0 ? Long.MAX_VALUE : bytes;
        while (left > 0 && (window.hasRemaining() || fill())) {
            ByteBuffer part = FileFormat.take(window, Math.min(left, window.remaining()));
            kept.put(part, 0, Math.min(part.limit(), keep - kept.size()));
            left -= part.limit();
        }
        if (left > 0) {
            cutShort();
        }
        return kept.content().flip();
    }

    private boolean unpack(ByteBuffer record) {
        int type = FileFormat.type(record);
        if (type != FileFormat.RECORD_COMPRESSED && type != FileFormat.RECORD_COMPRESSED_ALIGNED) {
            return false;
        }
        if (decompressor == null) {
            decompressor = new Decompressor();
        }
        decompressor.feed(record);
        return true;
    }

    private @Nullable ByteBuffer nextOuter() throws IOException {
        ByteBuffer record = split(window);
        while (record == null && fill()) {
            record = split(window);
        }
        if (record == null) {
            finished = true;
            if (window.hasRemaining() || filled < end || (decompressor != null && decompressor.midRecord())) {
                cutShort();
            }
        }
        return record;
    }

    private boolean fill() throws IOException {
        window.compact();
        if (end >= 0) {
            window.limit(window.position() + (int) Math.min(window.remaining(), end - filled));
        }
        int count = window.hasRemaining() ? channel.read(window) : -1;
        window.flip();
        filled += Math.max(0, count);
        return count >= 0;
    }

    private void cutShort() {
        stop("the records are cut short at byte " + filled + (filled < end ? " of " + end : ""));
    }

    private void stop(String problem) {
        finished = true;
        broken = true;
        problems.add(file, problem);
    }

    @Override
    public void close() {
        if (decompressor != null) {
            decompressor.close();
        }
    }
}
