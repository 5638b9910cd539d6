package dev.ktrail.journal.frame;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Makes frames, in buffers that grow to the largest batch and are then reused. It belongs to one thread. */
public final class FrameEncoder implements AutoCloseable {
    private static final int LEVEL = 1;
    private static final int MIN_ZSTD_BYTES = 96;
    private static final int MIN_DELTA_BYTES = 2048;

    private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(LEVEL);
    private final DeltaEncoder delta = new DeltaEncoder();
    private byte[] plain = new byte[0];
    private byte[] frame = new byte[Frame.HEADER_BYTES];

    /**
     * Picks the codec. The frame may exceed {@link Frame#MAX_BYTES}, and then cannot be stored.
     *
     * @param payload from index 0 to its limit
     */
    public Frame encode(Frame.Header header, ByteBuffer payload) {
        int rawLength = payload.limit();
        int codec = Frame.DELTA_ZSTD;
        int stored;
        if (header.kind() == Frame.RECORDS && rawLength >= MIN_DELTA_BYTES && delta.encode(payload)) {
            stored = compress(delta.output(), delta.length());
        } else {
            if (plain.length < rawLength) {
                plain = new byte[rawLength];
            }
            payload.get(0, plain, 0, rawLength);
            codec = Frame.ZSTD;
            stored = rawLength < MIN_ZSTD_BYTES ? rawLength : compress(plain, rawLength);
        }
        if (stored >= rawLength) {
            codec = Frame.PLAIN;
            stored = rawLength;
            makeRoom(rawLength);
            payload.get(0, frame, Frame.HEADER_BYTES, rawLength);
        }
        return finish(header, codec, rawLength, Frame.HEADER_BYTES + stored);
    }

    private int compress(byte[] source, int length) {
        makeRoom((int) Zstd.compressBound(length));
        return zstd.compressByteArray(frame, Frame.HEADER_BYTES, frame.length - Frame.HEADER_BYTES, source, 0, length);
    }

    private void makeRoom(int payloadBytes) {
        if (frame.length < Frame.HEADER_BYTES + payloadBytes) {
            frame = new byte[Frame.HEADER_BYTES + payloadBytes + payloadBytes / 4];
        }
    }

    private Frame finish(Frame.Header header, int codec, int rawLength, int length) {
        ByteBuffer out = ByteBuffer.wrap(frame, 0, length).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(Frame.MAGIC).putInt(0).putInt(length);
        out.put((byte) Frame.VERSION)
                .put((byte) header.kind())
                .put((byte) codec)
                .put((byte) header.flags());
        out.putInt(header.sequence()).putInt(header.cpu());
        out.putLong(header.firstNs()).putLong(header.lastNs());
        out.putInt(rawLength).putInt(header.count());
        out.putInt(Frame.CRC_OFFSET, Frame.checksum(out, 0, length));
        return new Frame(out.rewind());
    }

    @Override
    public void close() {
        zstd.close();
    }
}
