package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables.Probe;
import dev.ktrail.format.fact.HookTables.Program;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The users of trace events: tracefs, perf, and the BPF programs that perf events run. */
final class TraceEventTable {
    private final KernelMemory memory;
    private final BpfLinkTable links;

    /** An event with several probes is asked once for each. */
    private final Map<Long, List<Program>> programs = new HashMap<>();

    TraceEventTable(KernelMemory memory, BpfLinkTable links) {
        this.memory = memory;
        this.links = links;
    }

    /** The programs of a {@code trace_event_call}, oldest first. */
    List<Program> programs(long call) {
        return programs.computeIfAbsent(call, _ -> {
            long array = memory.word(call, "trace_event_call.prog_array");
            long items = array == 0 ? 0 : memory.member(array, "bpf_prog_array.items");
            return memory.terminated(items, "bpf_prog_array_item", "prog").stream()
                    .map(item -> memory.word(item, "bpf_prog_array_item.prog"))
                    // Where the kernel could not shrink the array, a dummy stands in for what was detached.
                    .filter(prog -> memory.word(prog, "bpf_prog.aux") != 0)
                    .map(prog -> links.onEvent(call, prog))
                    .toList();
        });
    }

    /** The users of a {@code trace_probe}: each program and, if it has none or tracefs has it on, the event itself. */
    List<Probe> users(long traceProbe, long object, long callback) {
        long event = memory.word(traceProbe, "trace_probe.event");
        long call = memory.member(event, "trace_probe_event.call");
        String name = memory.string(memory.word(call, "trace_event_call.name"));
        long files = memory.member(event, "trace_probe_event.files");
        // Each enabling through tracefs allocates a node of this list.
        long enabling = memory.word(files) == files ? 0 : memory.word(files);
        List<Probe> users = new ArrayList<>();
        if (enabling != 0 || programs(call).isEmpty()) {
            users.add(new Probe(object, callback, name, call, enabling, null));
        }
        programs(call).forEach(program -> users.add(new Probe(object, callback, name, call, 0, program)));
        return users;
    }
}
