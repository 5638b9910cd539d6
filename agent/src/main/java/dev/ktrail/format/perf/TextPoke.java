package dev.ktrail.format.perf;

/** PERF_RECORD_TEXT_POKE: kernel code changed. The old side is empty for new code, the new side for released code. */
@SuppressWarnings("ArrayRecordComponent") // Never compared as a whole; callers own the copies.
public record TextPoke(long address, byte[] oldBytes, byte[] newBytes) {

    public static TextPoke of(PerfRecord record) {
        int oldLength = record.u16(16);
        return new TextPoke(record.u64(8), record.copy(20, oldLength), record.copy(20 + oldLength, record.u16(18)));
    }
}
