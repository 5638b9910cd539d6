package dev.ktrail.inventory;

import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.fact.DynamicSymbols.Region;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the rings and gaps say needs reading again. The drain thread writes it, and the inventory's thread reads. */
final class Signals {
    /** The start of the module area on a kernel without KASLR; it serves until the image's end is known. */
    private static final long LOWEST_MODULE = 0xffffffffa0000000L;

    private static final int MAX_TRAMPOLINES = 4096;

    /** A ring that was full is drained in batches of at least this size. */
    private static final int BURST_BYTES = 16 << 10;

    private final PerfRecord record = new PerfRecord();
    private final AtomicReference<FactSink.@Nullable Hold> moduleHold = new AtomicReference<>();
    private final AtomicLong changes = new AtomicLong();
    private final AtomicLong newTrampolines = new AtomicLong();
    private final AtomicLong gaps = new AtomicLong();
    private final Map<Long, Region> bpfTrampolines = new ConcurrentHashMap<>();
    private final Set<Integer> uncoveredCpus = ConcurrentHashMap.newKeySet();
    private final ExitWatch processes = new ExitWatch();
    private final LoadedPrograms programs = new LoadedPrograms();
    private final ModuleLedger modules = new ModuleLedger();
    private volatile Consumer<PerfRecord> outsideImage = _ -> {};
    private volatile long imageEnd = LOWEST_MODULE;
    private volatile long lastPokeNs = Long.MIN_VALUE;

    /** Returns whether the batch gave any reason to read something. */
    boolean observe(Batch.Records batch, Supplier<FactSink.Hold> holdSinceLastMark) {
        long end = imageEnd;
        boolean poked = false;
        boolean changed = false;
        boolean module = false;
        int lastPid = 0;
        for (int offset = 0; record.moveTo(batch.bytes(), offset); offset += record.size()) {
            int type = record.wellFormed() ? record.type() : RecordType.LOST;
            boolean counts = switch (type) {
                case RecordType.TEXT_POKE -> {
                    poked = true;
                    // Tracers patch a module before its tracepoint fires, and without tracefs none does.
                    module |= record.u64(8) >= end && record.u16(16) == record.u16(18);
                    yield true;
                }
                case RecordType.KSYMBOL -> ksymbol();
                case RecordType.BPF_EVENT -> {
                    programs.add(BpfEvent.of(record));
                    yield true;
                }
                case RecordType.SAMPLE -> {
                    modules.sample(record);
                    module = true;
                    yield true;
                }
                default -> false;
            };
            if ((type == RecordType.TEXT_POKE || type == RecordType.KSYMBOL) && record.u64(8) >= end) {
                outsideImage.accept(record);
            }
            changed |= counts;
            if (counts && record.pid() != lastPid) {
                lastPid = record.pid();
                processes.watch(lastPid, record.timeNs());
            }
        }
        if (batch.bytes().limit() >= BURST_BYTES) {
            modules.burst(batch.lastNs());
        }
        if (module && moduleHold.get() == null) {
            moduleHold.set(holdSinceLastMark.get());
        }
        if (poked) {
            lastPokeNs = Math.max(lastPokeNs, batch.lastNs());
        }
        if (changed) {
            changes.incrementAndGet();
        }
        return changed;
    }

    /** A program's symbols are followed by its event. */
    private boolean ksymbol() {
        Ksymbol symbol = Ksymbol.of(record);
        if (symbol.kind() != Ksymbol.KIND_BPF || !DynamicRegions.isBpfTrampoline(symbol.name())) {
            return symbol.kind() == Ksymbol.KIND_OOL;
        }
        if (symbol.unregister()) {
            bpfTrampolines.remove(symbol.address());
        } else {
            add(new Region(symbol.address(), (int) symbol.length(), symbol.kind(), symbol.name()));

            newTrampolines.incrementAndGet();
        }
        return true;
    }

    void gap(Gap gap) {
        Integer cpu = gap.cpu();
        if (gap.reason() == Gap.Reason.CPU_OFFLINE && cpu != null) {
            if (gap.toNs() == null) {
                uncoveredCpus.add(cpu);
            } else {
                uncoveredCpus.remove(cpu);
            }
        }
        gaps.incrementAndGet();
    }

    /** Has each poke and symbol outside the kernel image passed on. */
    void passOn(Consumer<PerfRecord> consumer) {
        outsideImage = consumer;
    }

    void imageEndsAt(long address) {
        imageEnd = address;
    }

    /** Replaces the trampolines that were known before kallsyms was read with those that it lists. */
    void relist(Collection<Region> before, List<Region> listed) {
        for (Region region : before) {
            bpfTrampolines.remove(region.address(), region);
        }
        for (Region region : listed) {
            if (DynamicRegions.isBpfTrampoline(region.name())) {
                add(region);
            }
        }
    }

    /** The caller closes it. */
    FactSink.@Nullable Hold takeModuleHold() {
        return moduleHold.getAndSet(null);
    }

    /** Counts up whenever hooks may have changed. */
    long changes() {
        return changes.get();
    }

    long newTrampolines() {
        return newTrampolines.get();
    }

    /** Counts up whenever a gap opens or closes. */
    long gaps() {
        return gaps.get();
    }

    long lastPokeNs() {
        return lastPokeNs;
    }

    /** The processes that have changed something. */
    ExitWatch processes() {
        return processes;
    }

    ModuleLedger modules() {
        return modules;
    }

    LoadedPrograms programs() {
        return programs;
    }

    /** In address order. */
    Collection<Region> bpfTrampolines() {
        return new TreeMap<>(bpfTrampolines).values();
    }

    Set<Integer> uncoveredCpus() {
        return uncoveredCpus;
    }

    boolean uncoveredCpuIsOnline(KernelPaths paths) {
        for (int cpu : uncoveredCpus) {
            // A CPU that cannot go offline has no such file.
            if (!Boolean.FALSE.equals(KernelPaths.flag(paths.of("sys/devices/system/cpu/cpu" + cpu + "/online")))) {
                return true;
            }
        }
        return false;
    }

    private void add(Region trampoline) {
        if (bpfTrampolines.size() < MAX_TRAMPOLINES) {
            bpfTrampolines.put(trampoline.address(), trampoline);
        }
    }
}
