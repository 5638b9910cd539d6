package dev.ktrail.probe.site;

import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.value.RecordedValues;
import dev.ktrail.probe.value.Register;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a {@code perf_event_attr} that the probe decides.
 *
 * @param config1 the text that {@code config1} points to; null if it is 0
 * @param registerMask {@code sample_regs_intr}; 0 if no register is wanted
 * @param mayInherit false where a child's copy of the event would break its fork or hook every function
 */
public record ProbeAttr(
        int type,
        long config,
        @Nullable String config1,
        long config2,
        long registerMask,
        boolean mayInherit,
        boolean excludeKernel,
        boolean excludeCallchainUser) {
    private static final int PERF_TYPE_TRACEPOINT = 2;

    /** For the kprobe and uprobe PMUs: bit 0 of config asks for a return probe, its high half places a semaphore. */
    public static ProbeAttr pmu(
            int type, ProbeKind kind, @Nullable String name, long number, long semaphoreOffset, RecordedValues values) {
        long config = (kind.isReturn() ? 1 : 0) | semaphoreOffset << Integer.SIZE;
        // The stack pointer is what pairs a return with its entry, through recursion and missed returns.
        long registers = values.registerMask() | (kind == ProbeKind.USDT ? 0 : 1L << Register.SP.bit());
        return new ProbeAttr(type, config, name, number, registers, false, false, false);
    }

    /** The same place in the words of tracefs, with {@code name} for {@link #config1}. */
    public String place(ProbeKind kind, @Nullable String name) {
        String number = "0x" + Long.toHexString(config2);
        if (!kind.isUser()) {
            return name == null ? number : config2 == 0 ? name : name + "+" + number;
        }
        long semaphore = config >>> Integer.SIZE;
        return name + ":" + number + (semaphore == 0 ? "" : "(0x" + Long.toHexString(semaphore) + ")");
    }

    public static ProbeAttr tracepoint(int id, boolean excludeKernel) {
        return new ProbeAttr(PERF_TYPE_TRACEPOINT, id, null, 0, 0, true, excludeKernel, false);
    }

    /** The kernel refuses to sample this event unless user call chains are excluded, even if none are asked for. */
    public static ProbeAttr functionTracer(int id) {
        return new ProbeAttr(PERF_TYPE_TRACEPOINT, id, null, 0, 0, false, false, true);
    }
}
