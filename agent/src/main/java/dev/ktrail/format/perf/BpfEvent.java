package dev.ktrail.format.perf;

import java.util.HexFormat;

/** PERF_RECORD_BPF_EVENT: a program was loaded or unloaded. It follows the program's ksymbols. */
public record BpfEvent(int kind, long programId, String tag) {
    public static final int LOAD = 1;
    public static final int UNLOAD = 2;

    public static BpfEvent of(PerfRecord record) {
        return new BpfEvent(
                record.u16(8),
                Integer.toUnsignedLong(record.s32(12)),
                HexFormat.of().formatHex(record.copy(16, 8)));
    }

    public String kindLabel() {
        return switch (kind) {
            case LOAD -> "load";
            case UNLOAD -> "unload";
            default -> "unknown";
        };
    }
}
