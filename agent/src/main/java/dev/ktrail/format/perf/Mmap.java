package dev.ktrail.format.perf;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** PERF_RECORD_MMAP or PERF_RECORD_MMAP2: a process mapped code. {@code inode} is 0 unless it stands in for the build id. */
public record Mmap(
        int pid,
        int tid,
        long address,
        long length,
        long fileOffset,
        String path,
        @Nullable String buildId,
        long inode) {
    private static final int MISC_BUILD_ID = 0x4000;
    private static final int MAX_BUILD_ID_BYTES = 20;

    public static Mmap of(PerfRecord record) {
        boolean second = record.type() == RecordType.MMAP2;
        String buildId = second ? buildId(record) : null;
        return new Mmap(
                record.s32(8),
                record.s32(12),
                record.u64(16),
                record.u64(24),
                record.u64(32),
                record.string(second ? 72 : 40, record.bodyEnd()),
                buildId,
                second && buildId == null ? record.u64(48) : 0);
    }

    /** The kernel falls back to device and inode, record by record, when it cannot read a build id. */
    private static @Nullable String buildId(PerfRecord record) {
        int length = record.s32(40);
        return (record.misc() & MISC_BUILD_ID) == 0 || length <= 0 || length > MAX_BUILD_ID_BYTES
                ? null
                : HexFormat.of().formatHex(record.copy(44, length));
    }
}
