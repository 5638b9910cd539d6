package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Who the lists say is at one ftrace site. {@code enabled_functions} gives a count of ops; the kprobe list, sysfs and
 * the direct flag each account for one of them, and the rest are plain ftrace.
 */
final class Users {

    /** Makes the use for an attachment that the lists alone tell of. */
    @FunctionalInterface
    interface Newcomers {
        Use make(Mechanism mechanism, @Nullable LiveTrampoline trampoline, @Nullable String patch, List<Use> others);
    }

    private final Site site;
    private final EnabledFunctions.Entry entry;
    private final @Nullable LiveTrampoline own;
    private final @Nullable LiveTrampoline bpf;
    private final Reading reading;
    private final List<String> patches;
    private final Map<Mechanism, Integer> counts = new EnumMap<>(Mechanism.class);

    /**
     * @param own the trampoline of the site's only ops
     * @param bpf the BPF trampoline that it calls directly
     */
    Users(
            Site site,
            EnabledFunctions.Entry entry,
            @Nullable LiveTrampoline own,
            @Nullable LiveTrampoline bpf,
            Reading reading) {
        this.site = site;
        this.entry = entry;
        this.own = own;
        this.bpf = bpf;
        this.reading = reading;
        patches = reading.patches == null ? List.of() : reading.patches.getOrDefault(entry.function(), List.of());
        count();
    }

    private void count() {
        int kprobes = reading.kprobes == null ? site.state.of(Mechanism.KPROBE).size() : listedKprobes(reading.kprobes);
        int livepatches =
                reading.patches == null ? site.state.of(Mechanism.LIVEPATCH).size() : patches.size();
        if (own != null) {
            Mechanism only = own.mechanism();
            counts.put(
                    only,
                    Math.max(1, only == Mechanism.KPROBE ? kprobes : only == Mechanism.LIVEPATCH ? livepatches : 1));
            return;
        }
        int left = entry.count();
        left -= claim(Mechanism.BPF, isBpf() ? 1 : 0, left);
        left -= claim(Mechanism.LIVEPATCH, entry.changesIp() ? livepatches : 0, left);
        left -= claim(Mechanism.KPROBE, entry.savesRegisters() ? kprobes : 0, left);
        counts.put(Mechanism.FTRACE, left);
    }

    private int claim(Mechanism mechanism, int attachments, int opsLeft) {
        counts.put(mechanism, opsLeft > 0 ? attachments : 0);
        return opsLeft > 0 && attachments > 0 ? 1 : 0;
    }

    private int listedKprobes(Map<Long, KprobeList.Entry> kprobes) {
        KprobeList.Entry kprobe = kprobes.get(site.key);
        return kprobe != null && kprobe.onFtrace() ? kprobe.count() : 0;
    }

    /** While {@code bpf_jit_kallsyms} is off, a BPF trampoline is a direct target with no name. */
    private boolean isBpf() {
        Location target = entry.directTarget();
        return entry.direct()
                && (target == null
                        || (target.symbol() != null && target.symbol().startsWith(LiveTrampoline.BPF_PREFIX)));
    }

    /** The site's uses as the lists have them. Those that stay are the same objects, corrected in place. */
    List<Use> corrected(Newcomers newcomers) {
        List<Use> uses = new ArrayList<>(site.state.uses());
        List<Use> misjudged = new ArrayList<>();
        for (Mechanism mechanism : Mechanism.values()) {
            for (Use surplus : surplus(mechanism)) {
                uses.remove(surplus);
                if (surplus.guessed
                        || (surplus.trampoline == null
                                && mechanism == Mechanism.FTRACE
                                && site.state.ftraceOps() == entry.count())) {
                    misjudged.add(surplus);
                }
            }
        }
        for (Mechanism mechanism : Mechanism.values()) {
            long present =
                    uses.stream().filter(use -> use.mechanism == mechanism).count();
            for (long count = present; count < counts.getOrDefault(mechanism, 0); count++) {
                if (misjudged.isEmpty()) {
                    namePatches(uses);
                    String patch = mechanism == Mechanism.LIVEPATCH ? unclaimedPatch(uses) : null;
                    uses.add(newcomers.make(mechanism, trampolineOf(mechanism), patch, uses));
                } else {
                    uses.add(rejudged(misjudged.removeFirst(), mechanism));
                }
            }
        }
        namePatches(uses);
        uses.replaceAll(this::confirmed);
        uses.sort(Comparator.comparingLong(use -> use.origin.at().monoNs()));
        return uses;
    }

    /** The uses that the lists have no room for: first those that they rule out, then guesses, then the latest. */
    private List<Use> surplus(Mechanism mechanism) {
        List<Use> present = site.state.of(mechanism);
        List<Use> surplus =
                new ArrayList<>(present.stream().filter(this::ruledOut).toList());
        present.removeAll(surplus);
        present.sort(Comparator.comparing(use -> use.guessed));
        int wanted = counts.getOrDefault(mechanism, 0);
        surplus.addAll(present.subList(Math.min(wanted, present.size()), present.size()));
        return surplus;
    }

    private boolean ruledOut(Use use) {
        if (use.patch != null && reading.patches != null && !patches.isEmpty()) {
            return !patches.contains(use.patch);
        }
        return use.mechanism == Mechanism.FTRACE && own != null && use.trampoline != null && use.trampoline != own;
    }

    /** A guess that the timeline may already have shown is replaced, so that the correction shows too. */
    private Use rejudged(Use use, Mechanism mechanism) {
        boolean fresh =
                use.guessed && reading.origin.at().monoNs() - use.origin.at().monoNs() < HookChange.SETTLE_NS;
        Use corrected = fresh ? use : new Use(use.origin, mechanism);
        corrected.mechanism = mechanism;
        corrected.trampoline = null;
        corrected.callback = null;
        return corrected;
    }

    private Use confirmed(Use use) {
        use.guessed = false;
        use.incomplete = false;
        LiveTrampoline trampoline = trampolineOf(use.mechanism);
        if (trampoline != null && use.trampoline != null && use.trampoline != trampoline && trampoline.isBpf()) {
            Use moved = use.movedTo(trampoline);
            moved.incomplete = false;
            return moved;
        }
        if (trampoline != null) {
            use.trampoline = trampoline;
            use.callback = trampoline.callback;
        } else if (use.callback == null && use.mechanism == Mechanism.KPROBE) {
            use.callback = Callback.inKernel("kprobe_ftrace_handler");
        } else if (use.callback == null && use.mechanism == Mechanism.FTRACE && entry.count() == 1) {
            Location callback = entry.direct() ? entry.directTarget() : entry.callback();
            use.callback = callback == null ? null : Callback.at(callback);
        }
        return use;
    }

    private @Nullable LiveTrampoline trampolineOf(Mechanism mechanism) {
        return mechanism == Mechanism.BPF ? bpf : own;
    }

    private void namePatches(List<Use> uses) {
        for (Use use : uses) {
            if (use.mechanism == Mechanism.LIVEPATCH && use.patch == null) {
                use.patch = unclaimedPatch(uses);
            }
        }
    }

    private @Nullable String unclaimedPatch(List<Use> uses) {
        return patches.stream()
                .filter(patch -> uses.stream().noneMatch(use -> patch.equals(use.patch)))
                .findFirst()
                .orElse(null);
    }
}
