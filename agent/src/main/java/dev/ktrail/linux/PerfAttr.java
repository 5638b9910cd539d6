package dev.ktrail.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.perf_event_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds a {@code struct perf_event_attr}.
 *
 * <p>Every event starts out with ktrail's common sample prefix (IDENTIFIER, IP, TID, TIME), the matching trailer on
 * other records, a period of one, and CLOCK_MONOTONIC.
 */
public final class PerfAttr {
    /** The attr's bit fields, under the kernel's names. */
    public enum Flag {
        DISABLED(Native.KTRAIL_ATTR_DISABLED()),
        INHERIT(Native.KTRAIL_ATTR_INHERIT()),
        EXCLUDE_KERNEL(Native.KTRAIL_ATTR_EXCLUDE_KERNEL()),
        EXCLUDE_HV(Native.KTRAIL_ATTR_EXCLUDE_HV()),
        MMAP(Native.KTRAIL_ATTR_MMAP()),
        COMM(Native.KTRAIL_ATTR_COMM()),
        ENABLE_ON_EXEC(Native.KTRAIL_ATTR_ENABLE_ON_EXEC()),
        TASK(Native.KTRAIL_ATTR_TASK()),
        WATERMARK(Native.KTRAIL_ATTR_WATERMARK()),
        SAMPLE_ID_ALL(Native.KTRAIL_ATTR_SAMPLE_ID_ALL()),
        EXCLUDE_CALLCHAIN_KERNEL(Native.KTRAIL_ATTR_EXCLUDE_CALLCHAIN_KERNEL()),
        EXCLUDE_CALLCHAIN_USER(Native.KTRAIL_ATTR_EXCLUDE_CALLCHAIN_USER()),
        MMAP2(Native.KTRAIL_ATTR_MMAP2()),
        COMM_EXEC(Native.KTRAIL_ATTR_COMM_EXEC()),
        USE_CLOCKID(Native.KTRAIL_ATTR_USE_CLOCKID()),
        KSYMBOL(Native.KTRAIL_ATTR_KSYMBOL()),
        BPF_EVENT(Native.KTRAIL_ATTR_BPF_EVENT()),
        TEXT_POKE(Native.KTRAIL_ATTR_TEXT_POKE()),
        BUILD_ID(Native.KTRAIL_ATTR_BUILD_ID());

        private final long mask;

        Flag(long mask) {
            this.mask = mask;
        }
    }

    public static final int TYPE_TRACEPOINT = Native.PERF_TYPE_TRACEPOINT();

    private static final long COMMON_SAMPLE_TYPE = Native.PERF_SAMPLE_IDENTIFIER()
            | Native.PERF_SAMPLE_IP()
            | Native.PERF_SAMPLE_TID()
            | Native.PERF_SAMPLE_TIME();

    private final MemorySegment struct = MemorySegment.ofArray(new long[Native.PERF_ATTR_SIZE_VER7() / Long.BYTES]);
    private @Nullable String config1Text;

    private PerfAttr() {}

    public static PerfAttr of(int type, long config) {
        PerfAttr attr = new PerfAttr();
        perf_event_attr.type(attr.struct, type);
        perf_event_attr.size(attr.struct, Native.PERF_ATTR_SIZE_VER7());
        perf_event_attr.config(attr.struct, config);
        perf_event_attr.sample_period(attr.struct, 1);
        perf_event_attr.sample_type(attr.struct, COMMON_SAMPLE_TYPE);
        perf_event_attr.read_format(attr.struct, Native.PERF_FORMAT_TOTAL_TIME_ENABLED());
        perf_event_attr.clockid(attr.struct, Native.CLOCK_MONOTONIC());
        return attr.set(Flag.SAMPLE_ID_ALL, Flag.USE_CLOCKID);
    }

    /** An event that never fires: it carries side-band records, or owns a ring. */
    public static PerfAttr dummy() {
        return of(Native.PERF_TYPE_SOFTWARE(), Native.PERF_COUNT_SW_DUMMY());
    }

    /** Rarely used software events. The first to open one flips a static key, which patches a few instructions. */
    public static List<PerfAttr> staticKeyTriggers() {
        return List.of(
                of(Native.PERF_TYPE_SOFTWARE(), Native.PERF_COUNT_SW_PAGE_FAULTS_MAJ()),
                of(Native.PERF_TYPE_SOFTWARE(), Native.PERF_COUNT_SW_CGROUP_SWITCHES()));
    }

    public PerfAttr copy() {
        PerfAttr copy = new PerfAttr();
        copy.struct.copyFrom(struct);
        copy.config1Text = config1Text;
        return copy;
    }

    public PerfAttr set(Flag... flags) {
        long word = flags();
        for (Flag flag : flags) {
            word |= flag.mask;
        }
        struct.set(JAVA_LONG, Native.KTRAIL_ATTR_FLAGS_OFFSET(), word);
        return this;
    }

    public boolean has(Flag flag) {
        return (flags() & flag.mask) != 0;
    }

    /** Makes config1 point at a string: a kprobe's symbol or a uprobe's path. */
    public PerfAttr config1(String text) {
        config1Text = text;
        return this;
    }

    public PerfAttr config2(long value) {
        perf_event_attr.config2(struct, value);
        return this;
    }

    /** Adds {@code PERF_SAMPLE_*} bits to the common ones. */
    public PerfAttr sample(long bits) {
        perf_event_attr.sample_type(struct, sampleType() | bits);
        return this;
    }

    public PerfAttr sampleRaw() {
        return sample(Native.PERF_SAMPLE_RAW());
    }

    public PerfAttr sampleCallchain() {
        return sample(Native.PERF_SAMPLE_CALLCHAIN());
    }

    /** Samples the registers of a {@code PERF_REG_X86_*} mask. The kernel refuses an empty one, so 0 samples none. */
    public PerfAttr sampleRegisters(long mask) {
        perf_event_attr.sample_regs_intr(struct, mask);
        return mask == 0 ? this : sample(Native.PERF_SAMPLE_REGS_INTR());
    }

    /** Wakes a poller each time this many bytes have been written to the event's own ring. */
    public PerfAttr wakeAfterBytes(int bytes) {
        perf_event_attr.wakeup_watermark(struct, bytes);
        return set(Flag.WATERMARK);
    }

    /** Lets {@link PerfEvent#lost} work. Kernels before 6.0 refuse such an event with EINVAL. */
    public PerfAttr countLost() {
        perf_event_attr.read_format(struct, perf_event_attr.read_format(struct) | Native.PERF_FORMAT_LOST());
        return this;
    }

    public int type() {
        return perf_event_attr.type(struct);
    }

    public long sampleType() {
        return perf_event_attr.sample_type(struct);
    }

    public long flags() {
        return struct.get(JAVA_LONG, Native.KTRAIL_ATTR_FLAGS_OFFSET());
    }

    /** The struct as the kernel reads it, except that a config1 string's address is left out. */
    public byte[] bytes() {
        return struct.toArray(Native.C_CHAR);
    }

    MemorySegment allocate(Arena arena) {
        MemorySegment copy = arena.allocate(struct.byteSize(), Long.BYTES).copyFrom(struct);
        if (config1Text != null) {
            perf_event_attr.config1(copy, arena.allocateFrom(config1Text).address());
        }
        return copy;
    }
}
