package dev.ktrail.journal.frame;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.ktrail.format.Batch;
import dev.ktrail.format.DamagedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Undoes a frame's codec, into a buffer that is reused. It belongs to one thread. */
public final class FrameDecoder implements AutoCloseable {
    private @Nullable ZstdDecompressCtx zstd;
    private @Nullable DeltaDecoder delta;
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
        ByteBuffer out = ByteBuffer.wrap(raw, 0, rawLength).order(ByteOrder.LITTLE_ENDIAN);
        int length = switch (frame.codec()) {
            case Frame.PLAIN -> copy(frame);
            case Frame.ZSTD -> decompress(frame);
            case Frame.DELTA_ZSTD -> undoDelta(decompress(frame), out);
            default -> throw new DamagedException("a batch has the unknown codec " + frame.codec());
        };
        if (length != rawLength) {
            throw new DamagedException("a batch holds " + length + " bytes where it claims " + rawLength);
        }
        return out;
    }

    private int copy(Frame frame) {
        int stored = frame.length() - Frame.HEADER_BYTES;
        frame.bytes().get(Frame.HEADER_BYTES, raw, 0, Math.min(stored, frame.rawLength()));
        return stored;
    }

    private int decompress(Frame frame) {
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        ByteBuffer bytes = frame.bytes();
        int start = bytes.arrayOffset() + Frame.HEADER_BYTES;
        try {
            return zstd.decompressByteArray(
                    raw, 0, frame.rawLength(), bytes.array(), start, frame.length() - Frame.HEADER_BYTES);
        } catch (ZstdException e) {
            throw new DamagedException("a batch does not decompress: " + e.getMessage());
        }
    }

    private int undoDelta(int length, ByteBuffer out) {
        if (delta == null) {
            delta = new DeltaDecoder();
        }
        return delta.decode(raw, length, out);
    }

    @Override
    public void close() {
        if (zstd != null) {
            zstd.close();
        }
    }
}
