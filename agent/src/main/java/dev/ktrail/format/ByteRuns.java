package dev.ktrail.format;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Scattered bytes of kernel memory in a {@link Blob}. Little-endian; the first distance is from address 0.
 *
 * <pre>
 * run after run: s64 distance from the previous run's address | u32 length | bytes
 * </pre>
 */
public final class ByteRuns {
    private static final int HEADER_BYTES = 12;

    private final BlobBuilder blob = new BlobBuilder();
    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private long previous;

    /** Takes one run, and may keep its array. */
    @FunctionalInterface
    public interface Visitor {
        void run(long address, byte[] bytes);
    }

    public ByteRuns add(long address, byte[] bytes) {
        header.putLong(0, address - previous).putInt(8, bytes.length);
        blob.append(header.array(), 0, HEADER_BYTES).append(bytes, 0, bytes.length);
        previous = address;
        return this;
    }

    public Blob build() {
        return blob.build();
    }

    /** Visits each stretch of {@code wanted} that differs from {@code reference}; both start at {@code address}. */
    public static void compare(long address, byte[] reference, byte[] wanted, Visitor visitor) {
        int length = Math.min(reference.length, wanted.length);
        int from = 0;
        int equal;
        while ((equal = Arrays.mismatch(reference, from, length, wanted, from, length)) >= 0) {
            int start = from + equal;
            from = start + 1;
            while (from < length && reference[from] != wanted[from]) {
                from++;
            }
            visitor.run(address + start, Arrays.copyOfRange(wanted, start, from));
        }
    }

    /**
     * Visits the runs in the order in which they were added.
     *
     * @return false if the blob is missing, damaged or malformed; only some runs, or none, were then visited
     */
    public static boolean forEach(Blob runs, Visitor visitor) {
        if (!runs.intact()) {
            return false;
        }
        try (InputStream in = runs.open()) {
            long address = 0;
            int left = runs.size();
            while (left >= HEADER_BYTES) {
                ByteBuffer head = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
                int length = head.limit() == HEADER_BYTES ? head.getInt(8) : -1;
                if (length < 0 || length > left - HEADER_BYTES) {
                    return false;
                }
                address += head.getLong(0);
                visitor.run(address, in.readNBytes(length));
                left -= HEADER_BYTES + length;
            }
            return left == 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
