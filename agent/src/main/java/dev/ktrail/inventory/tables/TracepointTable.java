package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.HookTables.Probe;
import dev.ktrail.format.fact.HookTables.Tracepoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The probes on the tracepoints of the kernel image and of its modules. */
final class TracepointTable {
    private record Registration(long tracepoint, long data) {}

    private final KernelMemory memory;
    private final TraceEventTable events;
    private final Map<Registration, BpfLinkTable.Link> rawLinks = new HashMap<>();
    private final List<Tracepoint> found = new ArrayList<>();

    TracepointTable(KernelMemory memory, BpfLinkTable links, TraceEventTable events) {
        this.memory = memory;
        this.events = events;
        for (BpfLinkTable.Link link : links.ofType(BpfLinkTable.RAW_TRACEPOINT)) {
            long tracepoint = memory.word(memory.word(link.address(), "bpf_raw_tp_link.btp"), "bpf_raw_event_map.tp");
            // The data of a raw tracepoint's probe is the link or, on older kernels, its program.
            rawLinks.put(new Registration(tracepoint, link.address()), link);
            rawLinks.put(new Registration(tracepoint, memory.word(link.address(), "bpf_link.prog")), link);
        }
    }

    List<Tracepoint> probes() {
        long start = memory.symbol("__start___tracepoints_ptrs");
        addAll(start, (memory.symbol("__stop___tracepoints_ptrs") - start) / Integer.BYTES);
        for (long entry : memory.list(memory.symbol("tracepoint_module_list"), "tp_module.list")) {
            long module = memory.word(entry, "tp_module.mod");
            addAll(memory.word(module, "module.tracepoints_ptrs"), memory.u32(module, "module.num_tracepoints"));
        }
        return found;
    }

    /** Each pointer is relative to its own address. */
    private void addAll(long pointers, long count) {
        for (long pointer : memory.addresses(pointers, Integer.BYTES, count)) {
            long tracepoint = pointer + memory.int32(pointer);
            for (long func :
                    memory.terminated(memory.word(tracepoint, "tracepoint.funcs"), "tracepoint_func", "func")) {
                add(tracepoint, memory.word(func, "tracepoint_func.func"), memory.word(func, "tracepoint_func.data"));
            }
        }
    }

    private void add(long tracepoint, long callback, long data) {
        String name = memory.string(memory.word(tracepoint, "tracepoint.name"));
        if (memory.is(callback, "perf_syscall_enter") || memory.is(callback, "perf_syscall_exit")) {
            addSystemCalls(tracepoint, callback);
        } else if (isPerfProbe(tracepoint, callback, data)) {
            addPrograms(tracepoint, name, callback, data);
        } else {
            BpfLinkTable.Link link = rawLinks.get(new Registration(tracepoint, data));
            found.add(new Tracepoint(
                    new Probe(data, callback, null, 0, 0, link == null ? null : link.program()), name, tracepoint));
        }
    }

    /** The data of perf's probe is the tracepoint's trace event. That of another can be any number. */
    private boolean isPerfProbe(long tracepoint, long callback, long data) {
        try {
            return memory.word(data, "trace_event_call.tp") == tracepoint
                    && memory.word(memory.word(data, "trace_event_call.class"), "trace_event_class.perf_probe")
                            == callback;
        } catch (KernelMemory.TornException noPointer) {
            return false;
        }
    }

    /** One probe on {@code sys_enter} serves the events of all system calls, and one on {@code sys_exit}. */
    private void addSystemCalls(long tracepoint, long callback) {
        String kind =
                memory.is(callback, "perf_syscall_enter") ? "event_class_syscall_enter" : "event_class_syscall_exit";
        for (long call : memory.list(memory.symbol("ftrace_events"), "trace_event_call.list")) {
            if (memory.is(memory.word(call, "trace_event_call.class"), kind)
                    && !events.programs(call).isEmpty()) {
                addPrograms(tracepoint, memory.string(memory.word(call, "trace_event_call.name")), callback, call);
            }
        }
    }

    private void addPrograms(long tracepoint, String name, long callback, long call) {
        for (HookTables.Program program : events.programs(call)) {
            found.add(new Tracepoint(new Probe(call, callback, null, call, 0, program), name, tracepoint));
        }
    }
}
