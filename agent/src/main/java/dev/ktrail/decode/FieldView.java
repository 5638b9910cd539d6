package dev.ktrail.decode;

import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.symbols.TracepointFormat.Field;
import dev.ktrail.symbols.TracepointFormat.Storage;

/** A movable view of one tracepoint field's bytes in a sample. */
public final class FieldView {
    private PerfRecord record = new PerfRecord();
    private int start;
    private int length;
    private int elementSize = 1;
    private boolean signed;

    /** Returns false if the field does not lie within the sample's payload. */
    public boolean moveTo(Sample sample, Field field) {
        int offset = field.offset();
        int size = field.size();
        if (offset + size > sample.rawLength()) {
            return false;
        }
        record = sample.record();
        if (field.storage() != Storage.INLINE) {
            int location = record.s32(sample.rawOffset() + offset);
            offset = (location & 0xffff) + (field.storage() == Storage.REL_LOC ? offset + size : 0);
            size = location >>> 16;
        } else if (size == 0) {
            size = sample.rawLength() - offset;
        }
        start = sample.rawOffset() + offset;
        length = size;
        elementSize = field.elementSize();
        signed = field.signed();
        return offset + size <= sample.rawLength();
    }

    /** How many integers the field holds; 1 for a scalar. */
    public int elements() {
        return length / elementSize;
    }

    /** One integer, extended by its sign if it has one. */
    public long element(int index) {
        int at = start + index * elementSize;
        return switch (elementSize) {
            case 1 -> signed ? (byte) record.u8(at) : record.u8(at);
            case 2 -> signed ? (short) record.u16(at) : record.u16(at);
            case 4 -> signed ? record.s32(at) : Integer.toUnsignedLong(record.s32(at));
            default -> record.u64(at);
        };
    }

    public String text() {
        return record.string(start, start + length);
    }
}
