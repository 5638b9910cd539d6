package dev.ktrail.model.hooks;

import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Location;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The ftrace and BPF trampolines that exist, and what their bytes say. */
final class Trampolines {
    /** Far more than a kernel holds; it bounds what a malformed recording can cost. */
    private static final int MAX_TRAMPOLINES = 1 << 17;

    private static final int PAGE_BYTES = 4096;

    private final Kernel kernel;
    private final HookObserver observer;
    private final TreeMap<Long, LiveTrampoline> live = new TreeMap<>();
    private final Map<String, LiveTrampoline> newestBpf = new HashMap<>();

    Trampolines(Kernel kernel, HookObserver observer) {
        this.kernel = kernel;
        this.observer = observer;
    }

    static boolean isTrampoline(String name) {
        return name.equals(LiveTrampoline.FTRACE_NAME) || name.startsWith(LiveTrampoline.BPF_PREFIX);
    }

    Collection<LiveTrampoline> all() {
        return live.values();
    }

    @Nullable
    LiveTrampoline at(long address) {
        return live.get(address);
    }

    /** The ftrace trampoline that holds an address. */
    @Nullable
    LiveTrampoline around(long address) {
        Map.Entry<Long, LiveTrampoline> entry = live.floorEntry(address);
        if (entry == null || entry.getValue().isBpf()) {
            return null;
        }
        Long length = entry.getValue().length;
        return address - entry.getKey() < (length == null ? PAGE_BYTES : length) ? entry.getValue() : null;
    }

    /** Each change to a function's programs makes a new trampoline under the old name. */
    @Nullable
    LiveTrampoline bpfNamed(String name) {
        return newestBpf.get(name);
    }

    LiveTrampoline create(long address, String name, Origin origin) {
        LiveTrampoline trampoline = new LiveTrampoline(address, name, origin);
        if (live.size() < MAX_TRAMPOLINES) {
            live.put(address, trampoline);
            if (trampoline.isBpf()) {
                newestBpf.put(name, trampoline);
            }
        }
        if (origin.evidence() != Evidence.BASELINE) {
            observer.trampoline(trampoline, true, origin);
        }
        return trampoline;
    }

    void free(LiveTrampoline trampoline, Origin origin) {
        forget(trampoline);
        observer.trampoline(trampoline, false, origin.ending(trampoline.origin));
    }

    void forget(LiveTrampoline trampoline) {
        live.remove(trampoline.address);
        newestBpf.remove(trampoline.name, trampoline);
    }

    /** A checkpoint repeats old lists, but not the records of a trampoline that came and went. */
    void forgetHearsay() {
        live.values().removeIf(known -> known.hearsay && known.sites + known.sharedSites == 0);
    }

    /** Takes kallsyms' word for what exists, and returns those that no longer do. */
    List<LiveTrampoline> listed(Collection<KernelSymbols.Dynamic> regions, boolean listsBpf, Origin origin) {
        Set<Long> listed = new HashSet<>();
        for (KernelSymbols.Dynamic region : regions) {
            if (isTrampoline(region.name()) && region.address() != 0) {
                listed.add(region.address());
                LiveTrampoline known = live.get(region.address());
                if (known != null && known.name.equals(region.name())) {
                    known.hearsay = false;
                } else {
                    if (known != null) {
                        free(known, origin);
                    }
                    create(region.address(), region.name(), origin);
                }
            }
        }
        return live.values().stream()
                .filter(known -> !listed.contains(known.address) && (listsBpf || !known.isBpf()))
                .toList();
    }

    /** Reads a trampoline's bytes; returns the callback that they name, or 0. */
    long read(LiveTrampoline trampoline, byte[] bytes) {
        if (trampoline.isBpf()) {
            trampoline.callback.learnPrograms(programs(trampoline.address, bytes), false);
            return 0;
        }
        Instructions.Stub stub = kernel.instructions().stub(trampoline.address, bytes);
        if (stub == null) {
            return 0;
        }
        trampoline.stub = stub;
        trampoline.length = (long) stub.length();
        trampoline.ops = kernel.resolve(stub.ops());
        return stub.callback();
    }

    /** Points a trampoline at a callback; returns whether that is news. */
    boolean retarget(LiveTrampoline trampoline, long target) {
        Callback before = trampoline.callback;
        if (before.address == target) {
            return false;
        }
        trampoline.callback = new Callback(target);
        name(trampoline);
        return true;
    }

    /** Tries again for the names that were not to be had, as those of a module that hooks while it loads. */
    void name(LiveTrampoline trampoline) {
        Callback callback = trampoline.callback;
        if (callback.address != 0 && callback.name() == null) {
            callback.learn(kernel.resolve(callback.address));
        }
        if (trampoline.stub != null && trampoline.ops == null) {
            trampoline.ops = kernel.resolve(trampoline.stub.ops());
        }
        callback.learnOwner(trampoline.ops);
    }

    private List<String> programs(long address, byte[] bytes) {
        List<String> programs = new ArrayList<>();
        for (long target : kernel.instructions().calls(address, bytes)) {
            Location called = kernel.resolve(target);
            if (called != null && called.symbol() != null && BpfPrograms.isProgram(called.symbol())) {
                programs.add(called.symbol());
            }
        }
        return programs;
    }
}
