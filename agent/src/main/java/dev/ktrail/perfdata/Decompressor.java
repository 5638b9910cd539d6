package dev.ktrail.perfdata;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.ktrail.format.DamagedException;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The records inside compressed ones. A file's pieces are one zstd stream, and a record may straddle two of them. */
final class Decompressor implements AutoCloseable {
    private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
    private final ByteBuffer input =
            ByteBuffer.allocateDirect(FileFormat.MAX_RECORD_BYTES).limit(0);
    private final ByteBuffer output = RecordReader.emptyWindow();

    /** Takes a compressed record, once {@link #next} has given null. */
    void feed(ByteBuffer record) {
        int bytes = record.remaining();
        if (FileFormat.type(record) == FileFormat.RECORD_COMPRESSED_ALIGNED) {
            long stated = bytes < Long.BYTES ? -1 : record.getLong();
            if (stated < 0 || stated > record.remaining()) {
                throw new DamagedException("a compressed record is malformed");
            }
            bytes = (int) stated;
        }
        input.clear().put(record.slice(record.position(), bytes)).flip();
    }

    /** The next whole record, or null if it takes another piece. */
    @Nullable
    ByteBuffer next() {
        ByteBuffer record = RecordReader.split(output);
        while (record == null && decompress()) {
            record = RecordReader.split(output);
        }
        return record;
    }

    boolean midRecord() {
        return output.hasRemaining();
    }

    /** Returns whether either side moved. After filling the output, zstd may hold more though its input is spent. */
    private boolean decompress() {
        if (!input.hasRemaining() && output.limit() < output.capacity()) {
            return false;
        }
        int before = output.remaining() - input.remaining();
        output.compact();
        try {
            zstd.decompressDirectByteBufferStream(output, input);
        } catch (ZstdException e) {
            throw new DamagedException("compressed records are corrupt (" + e.getMessage() + ")");
        } finally {
            output.flip();
        }
        return output.remaining() - input.remaining() != before;
    }

    @Override
    public void close() {
        zstd.close();
    }
}
