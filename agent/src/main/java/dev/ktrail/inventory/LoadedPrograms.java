package dev.ktrail.inventory;

import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.linux.Bpf;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;

/** Looks at the BPF programs that have just been loaded, to tell those that hook code from the rest. */
final class LoadedPrograms {
    /** Of enum bpf_prog_type: kprobe, tracepoint, both raw tracepoints, tracing, extension and LSM. */
    private static final Set<Integer> TRACING = Set.of(2, 5, 17, 24, 26, 28, 29);

    /** Socket filters, sampling and syscall programs, which serve their own process. */
    private static final Set<Integer> PRIVATE = Set.of(1, 7, 31);

    /** How long after its loading a program is expected to attach, perhaps with no poke. */
    private static final long ATTACHING_NS = 5_000_000_000L;

    private static final int MAX_KEPT = 16_384;

    private final Queue<BpfEvent> events = new LinkedBlockingQueue<>(MAX_KEPT);
    private final Set<Long> passing = new HashSet<>();
    private final List<Long> others = new ArrayList<>();
    private long attachingUntilNs = Long.MIN_VALUE;
    private long version;

    /** Any thread may call. */
    void add(BpfEvent event) {
        events.offer(event);
    }

    /** Takes in what was added. The result differs from the last one if a tracing program may have come or gone. */
    long version() {
        for (BpfEvent event = events.poll(); event != null; event = events.poll()) {
            if (event.kind() == BpfEvent.LOAD) {
                loaded(event.programId());
            } else if (!passing.remove(event.programId())) {
                version++;
            }
        }
        return attaching() ? ++version : version;
    }

    boolean attaching() {
        return Clocks.monotonicNanos() < attachingUntilNs;
    }

    /** The ids of new programs that attach where ktrail does not look: on networks, cgroups and the like. */
    List<Long> takeOthers() {
        List<Long> taken = List.copyOf(others);
        others.clear();
        return taken;
    }

    private void loaded(long id) {
        Integer type;
        try {
            type = Bpf.program((int) id).map(Bpf.Program::type).orElse(null);
        } catch (ErrnoException denied) {
            attachingUntilNs = Clocks.monotonicNanos() + ATTACHING_NS;
            return;
        }
        if (type != null && TRACING.contains(type)) {
            attachingUntilNs = Clocks.monotonicNanos() + ATTACHING_NS;
            return;
        }
        if (passing.size() < MAX_KEPT) {
            passing.add(id);
        }
        if (type != null && !PRIVATE.contains(type)) {
            others.add(id);
        }
    }
}
