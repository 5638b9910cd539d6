package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables.DirectCall;
import dev.ktrail.format.fact.HookTables.Ops;
import dev.ktrail.format.fact.HookTables.Probe;
import dev.ktrail.format.fact.HookTables.Subscriber;
import dev.ktrail.symbols.Bisection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Every registered ftrace_ops, its sites, and the subops and fprobes behind it. */
final class FtraceTable {
    private static final long OPS_SAVE_REGS = 1 << 2;
    private static final long RECORD_ENABLED = 1L << 31;
    private static final int FPROBE_BUCKETS = 64;

    private final KernelMemory memory;
    private final BpfLinkTable links;
    private final TraceEventTable events;
    private final List<Long> instances;

    /** Those that have records; read when first needed. */
    private final List<RecordPage> recordPages = new ArrayList<>();

    /** The records of a page are sorted, and all of one module. Another module can lie between them. */
    private record RecordPage(long records, long count, long firstSite, long lastSite) {}

    FtraceTable(KernelMemory memory, BpfLinkTable links, TraceEventTable events) {
        this.memory = memory;
        this.links = links;
        this.events = events;
        this.instances = memory.list(memory.symbol("ftrace_trace_arrays"), "trace_array.list");
    }

    /** Oldest first. */
    List<Ops> ops() {
        long head = memory.symbol("ftrace_ops_list");
        if (head == 0) {
            return List.of();
        }
        List<Ops> found = new ArrayList<>();
        for (long ops : memory.linked(memory.word(head), memory.symbol("ftrace_list_end"), "ftrace_ops.next")) {
            List<Long> sites = sites(ops, this::enabledSites);
            found.add(new Ops(
                    probe(ops, callback(ops), memory.word(ops, "ftrace_ops.private")),
                    memory.word(ops, "ftrace_ops.trampoline"),
                    (memory.word(ops, "ftrace_ops.flags") & OPS_SAVE_REGS) != 0,
                    sites,
                    subscribers(ops, sites)));
        }
        return found.reversed();
    }

    List<DirectCall> directCalls() {
        long hash = memory.symbol("direct_functions");
        // The lowest bit of a target may say that the site jumps, and does not call.
        return entries(hash == 0 ? 0 : memory.word(hash)).stream()
                .map(entry -> new DirectCall(
                        memory.word(entry, "ftrace_func_entry.ip"),
                        memory.word(entry, "ftrace_func_entry.direct") & ~1L))
                .sorted(Comparator.comparingLong(DirectCall::site))
                .toList();
    }

    /** {@code func} may be a wrapper that filters by pid, or a stub where function graph has a caller of its own. */
    private long callback(long ops) {
        long trampoline = memory.word(ops, "ftrace_ops.trampoline");
        if (memory.is(trampoline, "ftrace_graph_caller")) {
            return trampoline;
        }
        long saved = memory.word(ops, "ftrace_ops.saved_func");
        return saved != 0 ? saved : memory.word(ops, "ftrace_ops.func");
    }

    /** A tracer's private data is its instance, whose buffer starts anew with each change of tracer. */
    private Probe probe(long ops, long callback, long data) {
        if (!instances.contains(data)) {
            return new Probe(ops, callback, null, data, 0, null);
        }
        long name = memory.word(data, "trace_array.name");
        long started = memory.word(memory.member(data, "trace_array.array_buffer"), "array_buffer.time_start");
        return new Probe(ops, callback, name == 0 ? null : memory.string(name), 0, started, null);
    }

    private List<Subscriber> subscribers(long ops, List<Long> sites) {
        if (memory.has("fprobe.ops")
                && (memory.is(callback(ops), "fprobe_handler") || memory.is(callback(ops), "fprobe_kprobe_handler"))) {
            return List.of(new Subscriber(fprobe(memory.container(ops, "fprobe.ops")), sites));
        }
        if (memory.is(ops, "fprobe_ftrace_ops")) {
            return fprobes(sites, false);
        }
        // Before there were subops, function graph had one user at a time.
        if (memory.is(ops, "graph_ops") && memory.symbol("__ftrace_graph_entry") != 0) {
            return List.of(new Subscriber(probe(ops, memory.word(memory.symbol("__ftrace_graph_entry")), 0), sites));
        }
        List<Subscriber> found = new ArrayList<>();
        long head = memory.has("ftrace_ops.subop_list") ? memory.member(ops, "ftrace_ops.subop_list") : 0;
        // Function graph is the only user of subops.
        for (long subops : memory.list(head, "ftrace_ops.list").reversed()) {
            long graph = memory.container(subops, "fgraph_ops.ops");
            List<Long> own = sites(subops, () -> sites);
            if (memory.is(graph, "fprobe_graph_ops")) {
                found.addAll(fprobes(own, true));
            } else {
                long entry = memory.word(graph, "fgraph_ops.saved_func");
                found.add(new Subscriber(probe(subops, entry, memory.word(graph, "fgraph_ops.private")), own));
            }
        }
        return found;
    }

    /** Newer kernels serve all fprobes through function graph or, if they can, those with no exit handler apart. */
    private List<Subscriber> fprobes(List<Long> served, boolean graph) {
        Set<Long> sites = Set.copyOf(served);
        List<Subscriber> found = new ArrayList<>();
        for (long list : memory.hashTable(memory.symbol("fprobe_table"), FPROBE_BUCKETS, "fprobe_hlist.hlist")) {
            long fprobe = memory.word(list, "fprobe_hlist.fp");
            boolean onGraph =
                    memory.symbol("fprobe_ftrace_ops") == 0 || memory.word(fprobe, "fprobe.exit_handler") != 0;
            if (onGraph == graph) {
                long[] nodes = memory.array(
                        memory.member(list, "fprobe_hlist.array"),
                        "fprobe_hlist_node",
                        memory.u32(list, "fprobe_hlist.size"));
                found.add(new Subscriber(
                        fprobe(fprobe),
                        Arrays.stream(nodes)
                                // A node loses its fprobe when its module goes.
                                .filter(node -> memory.word(node, "fprobe_hlist_node.fp") != 0)
                                .mapToObj(node -> memory.word(node, "fprobe_hlist_node.addr"))
                                .filter(sites::contains)
                                .sorted()
                                .toList()));
            }
        }
        return found;
    }

    private Probe fprobe(long fprobe) {
        long entry = memory.word(fprobe, "fprobe.entry_handler");
        long handler = entry != 0 ? entry : memory.word(fprobe, "fprobe.exit_handler");
        if (memory.is(handler, "fentry_dispatcher") || memory.is(handler, "fexit_dispatcher")) {
            long traceProbe = memory.member(memory.container(fprobe, "trace_fprobe.fp"), "trace_fprobe.tp");
            return events.users(traceProbe, fprobe, handler).getFirst();
        }
        return new Probe(fprobe, handler, null, 0, 0, links.ofFprobe(fprobe));
    }

    /** An empty filter stands for all functions. */
    private List<Long> sites(long ops, Supplier<List<Long>> all) {
        long hashes = memory.word(ops, "ftrace_ops.func_hash");
        List<Long> filter = addresses(memory.word(hashes, "ftrace_ops_hash.filter_hash"));
        Set<Long> excluded = Set.copyOf(addresses(memory.word(hashes, "ftrace_ops_hash.notrace_hash")));
        // The entries of a module that has gone are zeroed, or on older kernels left as they were.
        return (filter.isEmpty() ? all.get() : filter)
                .stream()
                        .filter(site -> site != 0 && !excluded.contains(site))
                        .filter(site -> filter.isEmpty() || site < memory.symbol("_etext") || exists(site))
                        .sorted()
                        .toList();
    }

    private List<Long> addresses(long hash) {
        return entries(hash).stream()
                .map(entry -> memory.word(entry, "ftrace_func_entry.ip"))
                .toList();
    }

    private List<Long> entries(long hash) {
        if (hash == 0 || memory.word(hash, "ftrace_hash.count") == 0) {
            return List.of();
        }
        long buckets = 1L << memory.word(hash, "ftrace_hash.size_bits");
        return memory.hashTable(memory.word(hash, "ftrace_hash.buckets"), buckets, "ftrace_func_entry.hlist");
    }

    /** Whether ftrace has a record of a site. The address of one that has gone may lie anywhere in a newer module. */
    private boolean exists(long site) {
        if (recordPages.isEmpty()) {
            for (long page : pages()) {
                long records = memory.word(page, "ftrace_page.records");
                long count = memory.u32(page, "ftrace_page.index");
                if (count > 0) {
                    recordPages.add(new RecordPage(records, count, ip(records, 0), ip(records, count - 1)));
                }
            }
        }
        return recordPages.stream()
                .anyMatch(page -> page.firstSite <= site && site <= page.lastSite && has(page, site));
    }

    private boolean has(RecordPage page, long site) {
        int index = Bisection.first((int) page.count - 1, i -> ip(page.records, i) >= site);
        return ip(page.records, index) == site;
    }

    private long ip(long records, long index) {
        return memory.word(memory.element(records, "dyn_ftrace", index), "dyn_ftrace.ip");
    }

    private List<Long> pages() {
        return memory.linked(memory.word(memory.symbol("ftrace_pages_start")), 0, "ftrace_page.next");
    }

    private List<Long> enabledSites() {
        List<Long> sites = new ArrayList<>();
        for (long page : pages()) {
            long records = memory.word(page, "ftrace_page.records");
            for (long record : memory.array(records, "dyn_ftrace", memory.u32(page, "ftrace_page.index"))) {
                if ((memory.word(record, "dyn_ftrace.flags") & RECORD_ENABLED) != 0) {
                    KernelMemory.add(sites, memory.word(record, "dyn_ftrace.ip"));
                }
            }
        }
        return sites;
    }
}
