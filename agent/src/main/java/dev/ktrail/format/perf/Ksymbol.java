package dev.ktrail.format.perf;

/** PERF_RECORD_KSYMBOL: a named region of kernel code outside the kernel image and its modules came or went. */
public record Ksymbol(long address, long length, int kind, boolean unregister, String name) {
    public static final int KIND_BPF = 1;
    public static final int KIND_OOL = 2;

    public static Ksymbol of(PerfRecord record) {
        return new Ksymbol(
                record.u64(8),
                Integer.toUnsignedLong(record.s32(16)),
                record.u16(20),
                (record.u16(22) & 1) != 0,
                record.string(24, record.bodyEnd()));
    }

    public String kindLabel() {
        return switch (kind) {
            case KIND_BPF -> "bpf";
            case KIND_OOL -> "ool";
            default -> "unknown";
        };
    }
}
