package dev.ktrail.format.delta;

import dev.ktrail.format.Batch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Gives coded batches their records back, in a buffer that is reused. It belongs to one thread. */
public final class RecordExpander {
    private @Nullable DeltaDecoder decoder;
    private byte[] coded = new byte[0];
    private byte[] raw = new byte[0];

    /** Any other batch is returned as it is. */
    public Batch expand(Batch batch) {
        return batch instanceof Batch.Records records ? expand(records) : batch;
    }

    /** The result's bytes are lent until the next call. */
    public Batch.Records expand(Batch.Records records) {
        if (!records.coded()) {
            return records;
        }
        int length = records.bytes().limit();
        int rawLength = records.codedFromBytes();
        decoder = decoder == null ? new DeltaDecoder() : decoder;
        coded = coded.length < length ? new byte[length + length / 4] : coded;
        raw = raw.length < rawLength ? new byte[rawLength + rawLength / 4] : raw;
        records.bytes().get(0, coded, 0, length);
        decoder.decode(coded, length, raw, rawLength);
        return records.withBytes(ByteBuffer.wrap(raw, 0, rawLength).order(ByteOrder.LITTLE_ENDIAN), 0);
    }
}
