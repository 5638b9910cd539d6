package dev.ktrail.model.text;

import dev.ktrail.format.Blob;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Code in a blob. It stays compressed but for the few chunks read last; a storm's pokes come in address order. */
final class StoredText {
    private static final int CACHED_CHUNKS = 4;

    private final long start;
    private final Blob blob;
    private final int size;
    private final int[] cachedIndex = new int[CACHED_CHUNKS];
    private final byte[] @Nullable [] cached = new byte[CACHED_CHUNKS][];

    StoredText(long start, Blob blob) {
        this.start = start;
        this.blob = blob;
        this.size = blob.size();
        Arrays.fill(cachedIndex, -1);
    }

    boolean covers(long address) {
        return Long.compareUnsigned(address - start, size) < 0;
    }

    /** {@link SparseBytes#UNKNOWN} outside the blob and in a damaged chunk. */
    int get(long address) {
        if (!covers(address)) {
            return SparseBytes.UNKNOWN;
        }
        int offset = (int) (address - start);
        int index = offset / Blob.CHUNK_BYTES;
        int slot = index % CACHED_CHUNKS;
        if (cachedIndex[slot] != index) {
            cachedIndex[slot] = index;
            cached[slot] = blob.chunk(index);
        }
        byte[] chunk = cached[slot];
        return chunk == null ? SparseBytes.UNKNOWN : chunk[offset % Blob.CHUNK_BYTES] & 0xff;
    }
}
