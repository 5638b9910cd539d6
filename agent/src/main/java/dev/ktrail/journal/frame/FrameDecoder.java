package dev.ktrail.journal.frame;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.ktrail.format.Batch;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.delta.DeltaDecoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Undoes a frame's codec, into a buffer that is reused. It belongs to one thread. */
public final class FrameDecoder implements AutoCloseable {
    private @Nullable ZstdDecompressCtx zstd;
    private @Nullable DeltaDecoder delta;
    private byte[] coded = new byte[0];
    private byte[] raw = new byte[0];

    /**
     * The payload as it was given to the encoder: little-endian, and lent until the next call.
     *
     * @throws DamagedException if the checksum held over something that no writer makes
     */
    public ByteBuffer payload(Frame frame) {
        int rawLength = frame.rawLength();
        int limit = frame.kind() == Frame.RECORDS ? Batch.Records.MAX_BYTES : Frame.MAX_RAW_BYTES;
        if (rawLength < 0 || rawLength > limit) {
            throw new DamagedException("a batch claims " + Integer.toUnsignedString(rawLength) + " bytes");
        }
        if (raw.length < rawLength) {
            raw = new byte[Math.min(limit, rawLength + rawLength / 4)];
        }
        int length = switch (frame.codec()) {
            case Frame.PLAIN -> copy(frame);
            case Frame.ZSTD -> decompress(frame, raw);
            case Frame.DELTA_ZSTD -> undoDelta(frame);
            default -> throw new DamagedException("a batch has the unknown codec " + frame.codec());
        };
        if (length != rawLength) {
            throw new DamagedException("a batch holds " + length + " bytes where it claims " + rawLength);
        }
        return ByteBuffer.wrap(raw, 0, rawLength).order(ByteOrder.LITTLE_ENDIAN);
    }

    private int copy(Frame frame) {
        int stored = frame.length() - Frame.HEADER_BYTES;
        frame.bytes().get(Frame.HEADER_BYTES, raw, 0, Math.min(stored, frame.rawLength()));
        return stored;
    }

    private int decompress(Frame frame, byte[] into) {
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        ByteBuffer bytes = frame.bytes();
        int start = bytes.arrayOffset() + Frame.HEADER_BYTES;
        try {
            return zstd.decompressByteArray(
                    into, 0, frame.rawLength(), bytes.array(), start, frame.length() - Frame.HEADER_BYTES);
        } catch (ZstdException e) {
            throw new DamagedException("a batch does not decompress: " + e.getMessage());
        }
    }

    private int undoDelta(Frame frame) {
        if (delta == null) {
            delta = new DeltaDecoder();
        }
        if (coded.length < raw.length) {
            coded = new byte[raw.length];
        }
        delta.decode(coded, decompress(frame, coded), raw, frame.rawLength());
        return frame.rawLength();
    }

    @Override
    public void close() {
        if (zstd != null) {
            zstd.close();
        }
    }
}
