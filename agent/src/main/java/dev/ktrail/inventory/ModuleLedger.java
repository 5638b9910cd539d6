package dev.ktrail.inventory;

import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.symbols.TracepointFormat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Which modules cannot have been unloaded. Once {@code module_load} has fired for one, it leaves the kernel only through
 * {@code module_free}, even if its init function fails. Any thread may call, and none waits.
 */
final class ModuleLedger {
    private static final int MAX_NAMES = 8192;
    private static final long NEVER = Long.MIN_VALUE;

    /** The rings are drained one by one, so times and not arrival tell which came last. */
    private record Times(long seenNs, long freedNs) {
        Times latest(Times other) {
            return new Times(Math.max(seenNs, other.seenNs), Math.max(freedNs, other.freedNs));
        }
    }

    private record Source(List<TracepointFormat> formats, LongSupplier drainedNs) {}

    private final Map<String, Times> modules = new ConcurrentHashMap<>();
    private final AtomicLong gapNs = new AtomicLong(NEVER);
    private final AtomicLong burstNs = new AtomicLong(NEVER);
    private volatile @Nullable Source source;

    /**
     * Both tracepoints are recorded from {@code nowNs} on.
     *
     * @param drainedNs the time before which every sample has been passed to {@link #sample}
     */
    void open(List<TracepointFormat> formats, LongSupplier drainedNs, long nowNs) {
        gap(nowNs);
        source = new Source(formats, drainedNs);
    }

    void close() {
        source = null;
    }

    /** Samples up to this time may be missing. */
    void gap(long untilNs) {
        gapNs.accumulateAndGet(untilNs, Math::max);
    }

    /** A ring may have filled up. Before Linux 6.0, the gap is known only with that ring's next record. */
    void burst(long untilNs) {
        burstNs.accumulateAndGet(untilNs, Math::max);
    }

    /** Takes a sample that holds a tracepoint's raw data and nothing else. That starts with the tracepoint's id. */
    void sample(PerfRecord record) {
        Source open = source;
        int raw = PerfRecord.SAMPLE_PREFIX_BYTES + Integer.BYTES;
        if (open != null && raw + Short.BYTES <= record.size()) {
            for (TracepointFormat format : open.formats()) {
                String name = format.id() == record.u16(raw) ? name(record, raw, format) : null;
                if (name != null) {
                    long timeNs = record.timeNs();
                    boolean freed = format.name().equals("module_free");
                    note(name, freed ? new Times(NEVER, timeNs) : new Times(timeNs, NEVER));
                    return;
                }
            }
        }
        gap(record.timeNs());
    }

    private static @Nullable String name(PerfRecord record, int raw, TracepointFormat format) {
        for (TracepointFormat.Field field : format.fields()) {
            if (field.name().equals("name")
                    && field.storage() == TracepointFormat.Storage.DATA_LOC
                    && raw + field.offset() + Integer.BYTES <= record.size()) {
                int from = raw + record.u16(raw + field.offset());
                return from < record.size() ? record.string(from, record.size()) : null;
            }
        }
        return null;
    }

    /** A read that began at this time found the module, and not on its way in or out. */
    void seen(String name, long fromNs) {
        note(name, new Times(fromNs, NEVER));
    }

    /** Nothing is ever removed, since a loading that is drained late must still find its unloading. */
    private void note(String name, Times times) {
        if (modules.size() < MAX_NAMES || modules.containsKey(name)) {
            modules.merge(name, times, Times::latest);
        }
    }

    /** Those that have had neither an unloading nor a gap since they were last seen, with that time. */
    Map<String, Long> loaded() {
        Map<String, Long> loaded = new HashMap<>();
        if (source != null) {
            modules.forEach((name, times) -> {
                if (times.seenNs() > Math.max(times.freedNs(), gapNs.get())) {
                    loaded.put(name, times.seenNs());
                }
            });
        }
        return loaded;
    }

    /** Whether loadings and unloadings are being recorded. */
    boolean isOpen() {
        return source != null;
    }

    boolean burstSince(long timeNs) {
        return burstNs.get() >= timeNs;
    }

    /** To be asked before {@link #loaded}, which then reflects every sample older than this. */
    long drainedNs() {
        Source open = source;
        return open == null ? NEVER : open.drainedNs().getAsLong();
    }
}
