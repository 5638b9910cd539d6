package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The kernel image's code at one time, as each chunk's checksum and its XOR with the baseline. An unchanged chunk
 * costs a copy and a checksum, and nothing is kept of it but the checksum.
 */
final class TextReading {
    private final TextBaseline baseline;
    private final int[] checksums;
    /** Null where the chunk is the baseline's. Mostly zeros, so even a patch storm's are small. */
    private final @Nullable Blob[] changes;

    private TextReading(TextBaseline baseline, int[] checksums, @Nullable Blob[] changes) {
        this.baseline = baseline;
        this.checksums = checksums;
        this.changes = changes;
    }

    /** Reads a new baseline. */
    static TextReading first(KernelPaths paths, long start, long end, boolean scanned) throws IOException {
        if (end - start <= 0 || end - start > Blob.MAX_BYTES) {
            throw new IOException("_stext and _etext make no sense");
        }
        long fromNs = Clocks.monotonicNanos();
        BlobBuilder text = new BlobBuilder();
        int[] checksums = new int[Math.ceilDiv((int) (end - start), Blob.CHUNK_BYTES)];
        readChunks(paths, start, (int) (end - start), (index, chunk) -> {
            text.append(chunk, 0, chunk.length);
            checksums[index] = checksum(chunk);
        });
        ReadTime read = new ReadTime(fromNs, Clocks.monotonicNanos());
        return new TextReading(
                new TextBaseline(read, start, text.build(), scanned), checksums, new Blob[checksums.length]);
    }

    /** Reads the code anew; {@code previous} spares work on the chunks that are as they were then. */
    static TextReading against(KernelPaths paths, TextBaseline baseline, @Nullable TextReading previous)
            throws IOException {
        int[] checksums = new int[baseline.text().chunks()];
        @Nullable Blob[] changes = new Blob[checksums.length];
        readChunks(paths, baseline.address(), baseline.text().size(), (index, chunk) -> {
            checksums[index] = checksum(chunk);
            if (previous != null && previous.checksums[index] == checksums[index]) {
                changes[index] = previous.changes[index];
            } else {
                byte[] original = baseline.text().chunk(index);
                changes[index] =
                        original == null || Arrays.equals(original, chunk) ? null : Blob.of(xor(original, chunk));
            }
        });
        return new TextReading(baseline, checksums, changes);
    }

    TextBaseline baseline() {
        return baseline;
    }

    boolean sameAs(TextReading other) {
        return Arrays.equals(checksums, other.checksums);
    }

    /** This reading's bytes where they are not those of {@code other} or, if that is null, of the baseline. */
    Blob differences(@Nullable TextReading other) {
        ByteRuns runs = new ByteRuns();
        for (int index = 0; index < changes.length; index++) {
            Blob theirs = other == null ? null : other.changes[index];
            if (!Objects.equals(changes[index], theirs)) {
                long address = baseline.address() + (long) index * Blob.CHUNK_BYTES;
                ByteRuns.compare(address, chunk(index, theirs), chunk(index, changes[index]), runs::add);
            }
        }
        return runs.build();
    }

    /** Only a chunk that the baseline has can have a change. */
    private byte[] chunk(int index, @Nullable Blob change) {
        byte[] original = Objects.requireNonNull(baseline.text().chunk(index));
        return change == null ? original : xor(original, Objects.requireNonNull(change.chunk(0)));
    }

    @FunctionalInterface
    private interface ChunkVisitor {
        void chunk(int index, byte[] lent);
    }

    private static void readChunks(KernelPaths paths, long start, int size, ChunkVisitor visitor) throws IOException {
        try (Kcore kcore = paths.kcore()) {
            byte[] chunk = new byte[Blob.CHUNK_BYTES];
            for (int offset = 0; offset < size; offset += Blob.CHUNK_BYTES) {
                chunk = size - offset < chunk.length ? new byte[size - offset] : chunk;
                kcore.read(start + offset, chunk);
                visitor.chunk(offset / Blob.CHUNK_BYTES, chunk);
            }
        }
    }

    /** Changes and returns {@code target}. */
    private static byte[] xor(byte[] target, byte[] other) {
        for (int i = 0; i < target.length; i++) {
            target[i] ^= other[i];
        }
        return target;
    }

    private static int checksum(byte[] chunk) {
        CRC32C crc = new CRC32C();
        crc.update(chunk);
        return (int) crc.getValue();
    }
}
