package dev.ktrail.bench;

import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Counts the hits of one thread on one CPU in a perf.data file. perf's own count of samples can be higher:
 * perf_mmap__push() reads the ring's head twice, writes up to the second reading and resumes from the first, so a record
 * that arrives in between is stored twice. A sample counts here only if it is later than all before it.
 */
final class PerfHits {
    private static final int ATTRS_OFFSET = 24;
    private static final int DATA_OFFSET = 40;
    private static final int DATA_SIZE = 48;
    private static final int SAMPLE_TYPE = 24;

    /** IP, TID and IDENTIFIER: the words of a sample that precede its time. */
    private static final long BEFORE_TIME = 1 | 2 | 1 << 16;

    private static final int SAMPLE = 9;
    private static final int COMPRESSED = 81;

    private final ByteBuffer unpacked = ByteBuffer.allocateDirect(1 << 20).order(ByteOrder.LITTLE_ENDIAN);
    private final ZstdDecompressCtx zstd;
    private final int timeOffset;
    private long latestNs;
    private long hits;

    private PerfHits(ZstdDecompressCtx zstd, long sampleType) {
        this.zstd = zstd;
        timeOffset = Long.BYTES * (1 + Long.bitCount(sampleType & BEFORE_TIME));
    }

    static long count(Path file) {
        try (FileChannel channel = FileChannel.open(file);
                Arena arena = Arena.ofConfined();
                ZstdDecompressCtx zstd = new ZstdDecompressCtx()) {
            ByteBuffer bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena)
                    .asByteBuffer()
                    .order(ByteOrder.LITTLE_ENDIAN);
            PerfHits counter = new PerfHits(zstd, bytes.getLong((int) bytes.getLong(ATTRS_OFFSET) + SAMPLE_TYPE));
            counter.walk(bytes.slice((int) bytes.getLong(DATA_OFFSET), (int) bytes.getLong(DATA_SIZE))
                    .order(ByteOrder.LITTLE_ENDIAN));
            return counter.hits;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Moves the buffer's position past its whole records. */
    private void walk(ByteBuffer records) {
        while (records.remaining() >= Long.BYTES && records.remaining() >= size(records)) {
            int at = records.position();
            if (records.getInt(at) == COMPRESSED) {
                unpack(records.slice(at + Long.BYTES, size(records) - Long.BYTES));
            } else if (records.getInt(at) == SAMPLE && records.getLong(at + timeOffset) > latestNs) {
                latestNs = records.getLong(at + timeOffset);
                hits++;
            }
            records.position(at + size(records));
        }
    }

    /** All compressed records are parts of one zstd stream, and cut the records in it anywhere. */
    private void unpack(ByteBuffer part) {
        for (boolean more = true; more; unpacked.compact()) {
            zstd.decompressDirectByteBufferStream(unpacked, part);
            more = part.hasRemaining() || !unpacked.hasRemaining();
            walk(unpacked.flip());
        }
    }

    private static int size(ByteBuffer records) {
        return records.getChar(records.position() + 6);
    }
}
