package dev.ktrail.journal.frame;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.ktrail.format.Batch;
import dev.ktrail.format.delta.DeltaEncoder;
import dev.ktrail.format.delta.RecordExpander;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Makes frames, in buffers that grow to the largest batch and are then reused. It belongs to one thread. */
public final class FrameEncoder implements AutoCloseable {
    private static final int LEVEL = 1;
    private static final int MIN_ZSTD_BYTES = 96;
    private static final int MIN_DELTA_BYTES = 2048;

    private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(LEVEL);
    private final DeltaEncoder delta = new DeltaEncoder();
    private final RecordExpander expander = new RecordExpander();
    private byte[] uncompressed = new byte[0];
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
        if (header.kind() == Frame.RECORDS
                && rawLength >= MIN_DELTA_BYTES
                && delta.encode(payload)
                && delta.length() <= rawLength) {
            delta.writeTo(ByteBuffer.wrap(uncompressed(delta.length())).order(ByteOrder.LITTLE_ENDIAN));
            stored = compress(delta.length());
        } else {
            codec = Frame.ZSTD;
            stored = rawLength < MIN_ZSTD_BYTES ? rawLength : compress(payload);
        }
        if (stored >= rawLength) {
            codec = Frame.PLAIN;
            stored = rawLength;
            makeRoom(rawLength);
            payload.get(0, frame, Frame.HEADER_BYTES, rawLength);
        }
        return finish(header, codec, rawLength, Frame.HEADER_BYTES + stored);
    }

    /** The same for a batch, whose delta coding is kept if it has one that the format allows. */
    public Frame encode(Frame.Header header, Batch.Records records) {
        int rawLength = records.codedFromBytes();
        if (!records.coded() || records.bytes().limit() > rawLength) {
            return encode(header, expander.expand(records).bytes());
        }
        return finish(header, Frame.DELTA_ZSTD, rawLength, Frame.HEADER_BYTES + compress(records.bytes()));
    }

    private byte[] uncompressed(int length) {
        if (uncompressed.length < length) {
            uncompressed = new byte[length + length / 4];
        }
        return uncompressed;
    }

    private int compress(ByteBuffer bytes) {
        bytes.get(0, uncompressed(bytes.limit()), 0, bytes.limit());
        return compress(bytes.limit());
    }

    private int compress(int length) {
        makeRoom((int) Zstd.compressBound(length));
        return zstd.compressByteArray(
                frame, Frame.HEADER_BYTES, frame.length - Frame.HEADER_BYTES, uncompressed, 0, length);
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
