package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Location;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.Page;
import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The ftrace and BPF trampolines that exist as of the latest record, and what their bytes say. */
public final class Trampolines {
    /** Far more than a kernel holds; it bounds what a malformed recording can cost. */
    private static final int MAX_TRAMPOLINES = 1 << 17;

    private static final int MAX_FREED = 256;
    private static final int MAX_THREADS = 256;

    /** Hears of each change. The origin of what was there at the start is the baseline. */
    public interface Watcher {
        void created(TrampolineCode trampoline);

        /** @param origin null if it only turned out not to be there */
        void freed(TrampolineCode trampoline, @Nullable Origin origin);

        /** @param origin null if the callback was unknown until now */
        void retargeted(TrampolineCode trampoline, @Nullable Origin origin);
    }

    private record Life(long address, long createdNs) {
        Life(TrampolineCode code) {
            this(code.address(), code.origin().monoNs());
        }
    }

    private final KernelNames kernel;
    private final Watcher watcher;
    private final TreeMap<Long, TrampolineCode> live = new TreeMap<>();
    private final Map<String, Long> newestBpf = new HashMap<>();
    private final Recent<Life, TrampolineCode> freed = new Recent<>(MAX_FREED);
    private final Recent<Integer, Long> registeredByThread = new Recent<>(MAX_THREADS);

    public Trampolines(KernelNames kernel, Watcher watcher) {
        this.kernel = kernel;
        this.watcher = watcher;
    }

    /** By address. */
    public Collection<TrampolineCode> all() {
        return Collections.unmodifiableCollection(live.values());
    }

    public @Nullable TrampolineCode at(long address) {
        return live.get(address);
    }

    /** The ftrace trampoline that holds an address. */
    @Nullable
    TrampolineCode around(long address) {
        Map.Entry<Long, TrampolineCode> entry = live.floorEntry(address);
        if (entry == null || entry.getValue().isBpf()) {
            return null;
        }
        Long length = entry.getValue().length();
        return address - entry.getKey() < (length == null ? Page.BYTES : length) ? entry.getValue() : null;
    }

    /** Each change to a function's programs makes a new trampoline. This is the newest of a name's family. */
    public @Nullable TrampolineCode bpfNamed(String name) {
        Long address = newestBpf.get(TrampolineCode.family(name));
        return address == null ? null : live.get(address);
    }

    /** The trampoline that a thread last made or rewrote, as it does just before it patches that one's sites. */
    public @Nullable TrampolineCode lastRegisteredBy(int tid) {
        Long address = registeredByThread.get(tid);
        TrampolineCode trampoline = address == null ? null : live.get(address);
        Actor thread = trampoline == null ? null : trampoline.registered().thread();
        return thread != null && thread.tid() == tid ? trampoline : null;
    }

    /** A module's symbols, the function behind a wrapper and a BPF trampoline's programs all arrive after the poke. */
    public TrampolineCode bestKnown(TrampolineCode then) {
        TrampolineCode now = live.get(then.address());
        TrampolineCode latest = now != null && now.isSame(then) ? now : freed.get(new Life(then));
        return latest != null && (then.target() == 0 || then.target() == latest.target()) ? latest : then;
    }

    /** Takes one up again from a saved state. */
    public void put(TrampolineCode trampoline) {
        live.put(trampoline.address(), trampoline);
        TrampolineCode namesake = bpfNamed(trampoline.name());
        if (trampoline.isBpf()
                && (namesake == null
                        || namesake.origin().monoNs() <= trampoline.origin().monoNs())) {
            newestBpf.put(TrampolineCode.family(trampoline.name()), trampoline.address());
        }
        Actor thread = trampoline.registered().thread();
        TrampolineCode earlier = thread == null ? null : lastRegisteredBy(thread.tid());
        if (thread != null
                && (earlier == null
                        || earlier.registered().monoNs()
                                <= trampoline.registered().monoNs())) {
            registeredByThread.put(thread.tid(), trampoline.address());
        }
    }

    public void ksymbol(Ksymbol symbol, Origin origin) {
        TrampolineCode known = live.get(symbol.address());
        if (known != null) {
            // Where another takes its place, its release was missed, or it came to be while kallsyms was being read.
            free(known, symbol.unregister() ? origin : null);
        }
        if (!symbol.unregister()) {
            create(TrampolineCode.created(symbol.address(), symbol.name(), symbol.length(), origin, false));
        }
    }

    public void poke(Poke poke) {
        TrampolineCode trampoline = around(poke.address());
        if (trampoline == null) {
            return;
        }
        if (poke.kind() == PokeKind.TRAMPOLINE_BODY && poke.address() == trampoline.address()) {
            read(trampoline, poke.newBytes(), poke.origin());
        } else if (poke.kind() == PokeKind.TRAMPOLINE_RETARGET
                && poke.after().target() != 0
                && (trampoline.stub() == null || trampoline.stub().callSite() == poke.address())) {
            retarget(trampoline.registeredAgain(poke.origin()), poke.after().target(), poke.origin());
        }
    }

    /** Takes kallsyms' word for what exists. The decoder's view of that is newer where a record came during the read. */
    public void listed(boolean listsBpf, Origin origin) {
        Map<Long, String> listed = new TreeMap<>();
        for (KernelSymbols.Dynamic region : kernel.dynamic()) {
            if (TrampolineCode.isName(region.name()) && region.address() != 0) {
                listed.put(region.address(), region.name());
            }
        }
        for (TrampolineCode known : List.copyOf(live.values())) {
            String name = listed.remove(known.address());
            if (name == null ? listsBpf || !known.isBpf() : !name.equals(known.name())) {
                free(known, origin);
                listed.compute(known.address(), (_, _) -> name);
            }
        }
        listed.forEach((address, name) -> create(TrampolineCode.created(address, name, null, origin, false)));
    }

    public void code(DynamicCode code, Origin origin) {
        ByteRuns.forEach(code.runs(), (address, bytes) -> {
            TrampolineCode trampoline = live.get(address);
            // Pokes since the read began know better, and the address may even be another trampoline's by now.
            if (trampoline != null
                    && (trampoline.registered().thread() == null
                            || trampoline.registered().monoNs() < code.read().fromNs())) {
                read(trampoline, bytes, origin);
            }
        });
    }

    /** Tries again for the names that were not to be had, as those of a module that hooks while it loads. */
    public void nameAgain() {
        for (TrampolineCode known : List.copyOf(live.values())) {
            TrampolineCode.Stub stub = known.stub();
            TrampolineCode named = stub == null || stub.opsLocation() != null
                    ? known
                    : known.with(
                            stub(stub.callSite(), stub.ops(), stub.savesRegisters()),
                            Objects.requireNonNull(known.length()));
            put(
                    known.target() == 0 || known.callback().name() != null
                            ? named
                            : named.calling(known.target(), callback(named, known.target())));
        }
    }

    /** A reading names the callback even where kcore is unreadable, or the trampoline calls a wrapper. */
    public TrampolineCode vouchedFor(long address, Callback callback, Origin origin) {
        TrampolineCode known = live.get(address);
        if (known == null) {
            known = TrampolineCode.created(address, TrampolineCode.FTRACE_NAME, null, origin, true)
                    .calling(0, callback);
            // Where kallsyms shows addresses, this one was made during the reading, and its record follows.
            if (!kernel.hasAddresses()) {
                create(known);
            }
        } else if (known.callback().name() == null && callback.name() != null) {
            known = known.calling(known.target(), callback);
            put(known);
        }
        return known;
    }

    /** Links name the programs where kcore did not. */
    public void runs(TrampolineCode trampoline, List<String> symbols) {
        if (trampoline.calls().isEmpty() && !symbols.isEmpty()) {
            put(trampoline.calling(symbols.stream()
                    .map(symbol -> new TrampolineCode.Call(symbol, 0))
                    .toList()));
        }
    }

    public void forgetHearsay(LongPredicate stillListed) {
        live.values().stream()
                .filter(known -> known.hearsay() && !stillListed.test(known.address()))
                .toList()
                .forEach(known -> free(known, null));
    }

    private void create(TrampolineCode trampoline) {
        if (live.size() < MAX_TRAMPOLINES) {
            put(trampoline);
            watcher.created(trampoline);
        }
    }

    private void free(TrampolineCode trampoline, @Nullable Origin origin) {
        live.remove(trampoline.address());
        newestBpf.remove(TrampolineCode.family(trampoline.name()), trampoline.address());
        freed.put(new Life(trampoline), trampoline);
        watcher.freed(trampoline, origin);
    }

    private void read(TrampolineCode trampoline, byte[] bytes, Origin origin) {
        if (trampoline.isBpf()) {
            List<TrampolineCode.Call> calls = programs(trampoline.address(), bytes);
            put(calls.isEmpty() ? trampoline : trampoline.calling(calls));
            return;
        }
        Instructions.Stub read = kernel.instructions().stub(trampoline.address(), bytes);
        if (read != null) {
            retarget(
                    trampoline.with(stub(read.callSite(), read.ops(), read.savesRegisters()), read.length()),
                    read.callback(),
                    origin);
        }
    }

    private TrampolineCode.Stub stub(long callSite, long ops, boolean savesRegisters) {
        return new TrampolineCode.Stub(callSite, ops, kernel.resolve(ops), savesRegisters);
    }

    private void retarget(TrampolineCode trampoline, long target, Origin origin) {
        if (trampoline.target() == target) {
            put(trampoline);
            return;
        }
        TrampolineCode changed = trampoline.calling(target, callback(trampoline, target));
        put(changed);
        watcher.retargeted(changed, trampoline.target() == 0 ? null : origin);
    }

    /**
     * The kernel's guard around a callback does not say whose that is, but the ftrace_ops lies in the same module. Before
     * Linux 5.11 even the kernel's own ops have the guard.
     */
    private Callback callback(TrampolineCode trampoline, long target) {
        Callback called = Callback.at(kernel.resolve(target));
        if (!"ftrace_ops_assist_func".equals(called.name()) && !"ftrace_pid_func".equals(called.name())) {
            return called;
        }
        TrampolineCode.Stub stub = trampoline.stub();
        Callback ops = Callback.at(stub == null ? null : stub.opsLocation());
        return switch (ops.inModule() ? null : ops.name()) {
            case "kprobe_ftrace_ops", "kprobe_ipmodify_ops" -> Callback.inKernel(Callback.KPROBE_HANDLER);
            case "stub_ops" -> Callback.inKernel("ftrace_stub");
            case null, default -> new Callback(null, ops.owner(), called.name());
        };
    }

    private List<TrampolineCode.Call> programs(long address, byte[] bytes) {
        List<TrampolineCode.Call> calls = new ArrayList<>();
        // A program that runs on both entry and exit is called twice.
        for (long target : new LinkedHashSet<>(kernel.instructions().calls(address, bytes))) {
            Location called = kernel.resolve(target);
            if (called != null && called.symbol() != null && Program.isSymbol(called.symbol())) {
                calls.add(new TrampolineCode.Call(called.symbol(), target));
            }
        }
        return calls;
    }
}
