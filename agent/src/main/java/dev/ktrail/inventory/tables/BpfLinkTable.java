package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables.Program;
import dev.ktrail.format.fact.HookTables.TracingLink;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The links of {@code link_idr} that hook something. */
final class BpfLinkTable {
    // enum bpf_link_type, which is ABI. The headers of older systems lack the later ones.
    static final int RAW_TRACEPOINT = 1;
    static final int TRACING = 2;
    static final int PERF_EVENT = 7;
    static final int KPROBE_MULTI = 8;
    static final int UPROBE_MULTI = 12;
    static final int TRACING_MULTI = 15;

    private static final Set<Integer> HOOKING =
            Set.of(RAW_TRACEPOINT, TRACING, PERF_EVENT, KPROBE_MULTI, UPROBE_MULTI, TRACING_MULTI);
    private static final int XA_SLOTS = 64;
    private static final int XA_DEPTH = 6;
    private static final int XA_INTERNAL = 2;

    /** @param address of the {@code bpf_link}, with which all of these but uprobe_multi's begin */
    record Link(long address, int type, Program program) {}

    private record PerfTarget(long call, long programId) {}

    private final KernelMemory memory;
    private final List<Link> links = new ArrayList<>();
    private final Map<Long, Long> references = new TreeMap<>();
    private final Map<PerfTarget, Deque<Program>> perfLinks = new HashMap<>();
    private final Map<Long, Program> fprobes = new HashMap<>();
    private boolean settled = true;

    BpfLinkTable(KernelMemory memory) {
        this.memory = memory;
        long idr = memory.symbol("link_idr");
        if (idr != 0) {
            visit(memory.word(memory.member(idr, "idr.idr_rt"), "xarray.xa_head"), 0);
        }
    }

    private void visit(long entry, int depth) {
        if (entry < 0 && (entry & 3) == 0) {
            add(entry);
        } else if (entry < 0 && (entry & 3) == XA_INTERNAL) {
            if (depth == XA_DEPTH) {
                throw new KernelMemory.TornException("a tree does not end");
            }
            long slots = memory.member(entry - XA_INTERNAL, "xa_node.slots");
            for (long slot : memory.addresses(slots, Long.BYTES, XA_SLOTS)) {
                visit(memory.word(slot), depth + 1);
            }
        }
    }

    private void add(long address) {
        int type = (int) memory.u32(address, "bpf_link.type");
        long id = memory.u32(address, "bpf_link.id");
        if (!HOOKING.contains(type)) {
            return;
        }
        // A link is in the table before it attaches, and gets its id afterwards.
        if (id == 0) {
            settled = false;
            return;
        }
        Program program = program(memory.word(address, "bpf_link.prog"), id);
        links.add(new Link(address, type, program));
        references.put(id, memory.word(address, "bpf_link.refcnt"));
        if (type == PERF_EVENT) {
            long event = memory.word(memory.word(address, "bpf_perf_link.perf_file"), "file.private_data");
            PerfTarget target = new PerfTarget(memory.word(event, "perf_event.tp_event"), program.id());
            perfLinks.computeIfAbsent(target, _ -> new ArrayDeque<>()).add(program);
        } else if (type == KPROBE_MULTI) {
            fprobes.put(memory.member(address, "bpf_kprobe_multi_link.fp"), program);
        }
    }

    private Program program(long prog, @Nullable Long link) {
        long aux = memory.word(prog, "bpf_prog.aux");
        long name = memory.member(memory.member(aux, "bpf_prog_aux.ksym"), "bpf_ksym.name");
        return new Program(
                memory.u32(aux, "bpf_prog_aux.id"), memory.string(name), memory.word(prog, "bpf_prog.bpf_func"), link);
    }

    List<Link> ofType(int type) {
        return links.stream().filter(link -> link.type() == type).toList();
    }

    /** A program of a trace event, with the next of the links that attach it there, if one is left. */
    Program onEvent(long call, long prog) {
        Program bare = program(prog, null);
        Deque<Program> linked = perfLinks.get(new PerfTarget(call, bare.id()));
        return linked == null || linked.isEmpty() ? bare : linked.remove();
    }

    /** Null unless the fprobe is a kprobe_multi link's. */
    @Nullable
    Program ofFprobe(long fprobe) {
        return fprobes.get(fprobe);
    }

    List<TracingLink> tracingLinks() {
        List<TracingLink> found = new ArrayList<>();
        for (Link link : ofType(TRACING)) {
            found.add(
                    new TracingLink(link.program(), List.of(function(link.address(), "bpf_tracing_link.trampoline"))));
        }
        for (Link link : ofType(TRACING_MULTI)) {
            long[] nodes = memory.array(
                    memory.member(link.address(), "bpf_tracing_multi_link.nodes"),
                    "bpf_tracing_multi_node",
                    memory.u32(link.address(), "bpf_tracing_multi_link.nodes_cnt"));
            found.add(new TracingLink(
                    link.program(),
                    Arrays.stream(nodes)
                            .mapToObj(node -> function(node, "bpf_tracing_multi_node.trampoline"))
                            .toList()));
        }
        return found;
    }

    private long function(long struct, String trampoline) {
        return memory.word(memory.word(struct, trampoline), "bpf_trampoline.func.addr");
    }

    Map<Long, Long> idsByAddress() {
        Map<Long, Long> ids = new HashMap<>();
        links.forEach(link -> ids.put(link.address(), link.program().link()));
        return ids;
    }

    Map<Long, Long> references() {
        return references;
    }

    boolean settled() {
        return settled;
    }
}
