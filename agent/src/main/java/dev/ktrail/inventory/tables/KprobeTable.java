package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables.Kprobe;
import dev.ktrail.format.fact.HookTables.Probe;
import java.util.ArrayList;
import java.util.List;

/** The kprobes, with their handlers. */
final class KprobeTable {
    private static final int BUCKETS = 64;
    private static final int GONE = 1;
    private static final int DISABLED = 2;
    private static final int OPTIMIZED = 4;
    private static final int FTRACE = 8;

    private final KernelMemory memory;
    private final TraceEventTable events;

    KprobeTable(KernelMemory memory, TraceEventTable events) {
        this.memory = memory;
        this.events = events;
    }

    /** Those of one site come oldest first. */
    List<Kprobe> armed() {
        List<Kprobe> found = new ArrayList<>();
        for (long head : memory.hashTable(memory.symbol("kprobe_table"), BUCKETS, "kprobe.hlist")) {
            long site = memory.word(head, "kprobe.addr");
            long flags = memory.u32(head, "kprobe.flags");
            List<Long> members = memory.is(memory.word(head, "kprobe.pre_handler"), "aggr_pre_handler")
                    ? memory.list(memory.member(head, "kprobe.list"), "kprobe.list")
                            .reversed()
                    : List.of(head);
            for (long kprobe : members) {
                if (((flags | memory.u32(kprobe, "kprobe.flags")) & (GONE | DISABLED)) == 0) {
                    boolean returns = memory.is(memory.word(kprobe, "kprobe.pre_handler"), "pre_handler_kretprobe");
                    for (Probe user : users(kprobe, returns)) {
                        found.add(new Kprobe(user, site, returns, (flags & FTRACE) != 0, (flags & OPTIMIZED) != 0));
                    }
                }
            }
        }
        return found;
    }

    private List<Probe> users(long kprobe, boolean returns) {
        long kretprobe = memory.container(kprobe, "kretprobe.kp");
        long handler = returns
                ? either(kretprobe, "kretprobe.handler", "kretprobe.entry_handler")
                : either(kprobe, "kprobe.pre_handler", "kprobe.post_handler");
        if (memory.is(handler, "kprobe_dispatcher") || memory.is(handler, "kretprobe_dispatcher")) {
            long traceProbe = memory.member(memory.container(kretprobe, "trace_kprobe.rp"), "trace_kprobe.tp");
            return events.users(traceProbe, kprobe, handler);
        }
        return List.of(new Probe(kprobe, handler, null, 0, 0, null));
    }

    private long either(long struct, String first, String second) {
        long handler = memory.word(struct, first);
        return handler != 0 ? handler : memory.word(struct, second);
    }
}
