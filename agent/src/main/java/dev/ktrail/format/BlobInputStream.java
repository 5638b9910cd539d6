package dev.ktrail.format;

import java.io.InputStream;

/** Reads a blob front to back, with zeros in place of damaged chunks. */
final class BlobInputStream extends InputStream {
    private final Blob blob;
    private byte[] chunk = new byte[0];
    private int position;
    private int nextChunk;

    BlobInputStream(Blob blob) {
        this.blob = blob;
    }

    @Override
    public int read() {
        return fill() ? chunk[position++] & 0xff : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
        if (length == 0) {
            return 0;
        }
        if (!fill()) {
            return -1;
        }
        int step = Math.min(length, chunk.length - position);
        System.arraycopy(chunk, position, into, offset, step);
        position += step;
        return step;
    }

    private boolean fill() {
        if (position < chunk.length) {
            return true;
        }
        if (nextChunk >= blob.chunks()) {
            return false;
        }
        byte[] content = blob.chunk(nextChunk);
        chunk = content != null
                ? content
                : new byte[Math.min(Blob.CHUNK_BYTES, blob.size() - nextChunk * Blob.CHUNK_BYTES)];
        nextChunk++;
        position = 0;
        return true;
    }
}
