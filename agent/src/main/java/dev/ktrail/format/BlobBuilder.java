package dev.ktrail.format;

import com.github.luben.zstd.Zstd;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Compresses content as it arrives, so that it is never in memory whole. */
public final class BlobBuilder {
    private static final int LEVEL = 1;

    private final List<byte[]> frames = new ArrayList<>();
    private final byte[] chunk = new byte[Blob.CHUNK_BYTES];
    private int filled;
    private long size;

    public BlobBuilder append(byte[] bytes, int offset, int length) {
        size += length;
        if (size > Blob.MAX_BYTES) {
            throw new KtrailException("cannot store context of over " + (Blob.MAX_BYTES >> 20) + " MiB");
        }
        for (int done = 0; done < length; ) {
            int step = Math.min(length - done, chunk.length - filled);
            System.arraycopy(bytes, offset + done, chunk, filled, step);
            done += step;
            filled += step;
            if (filled == chunk.length) {
                endChunk();
            }
        }
        return this;
    }

    public Blob build() {
        if (filled > 0) {
            endChunk();
        }
        int offset = Blob.HEADER_BYTES + frames.size() * Blob.ENTRY_BYTES;
        int total = offset + frames.stream().mapToInt(frame -> frame.length).sum();
        byte[] encoded = new byte[total];
        ByteBuffer out = ByteBuffer.wrap(encoded).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(Blob.MAGIC).putInt(frames.size()).putLong(size);
        for (byte[] frame : frames) {
            out.putInt(offset).putInt(frame.length).putInt(Blob.checksum(frame));
            out.put(offset, frame);
            offset += frame.length;
        }
        return new Blob(null, () -> ByteBuffer.wrap(encoded));
    }

    private void endChunk() {
        frames.add(Zstd.compress(filled == chunk.length ? chunk : Arrays.copyOf(chunk, filled), LEVEL));
        filled = 0;
    }
}
