package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.symbols.btf.Btf;
import dev.ktrail.symbols.btf.Layouts;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables of one kernel. What differs between kernels is told from their symbols and structs. For one thread. */
public final class KernelTables {
    /** Each table that a kernel may lack, with a function that shows that it has the feature. */
    private static final Map<String, String> TABLE_OF = Map.of(
            "ftrace_set_filter", "ftrace_ops_list",
            "call_direct_funcs", "direct_functions",
            "aggr_pre_handler", "kprobe_table",
            "tracepoint_probe_register", "__start___tracepoints_ptrs",
            "uprobe_dispatcher", "uprobes_tree",
            "bpf_link_prime", "link_idr");

    /** The symbols of the kernel image that the walks use. */
    public static final Set<String> SYMBOLS =
            words(String.join(" ", TABLE_OF.keySet()) + " " + String.join(" ", TABLE_OF.values()) + " " + """
            _etext init_task super_blocks perf_fops
            ftrace_list_end ftrace_pages_start ftrace_trace_arrays
            graph_ops __ftrace_graph_entry ftrace_graph_caller
            fprobe_handler fprobe_kprobe_handler fprobe_table fprobe_graph_ops fprobe_ftrace_ops
            fentry_dispatcher fexit_dispatcher bpf_kallsyms
            pre_handler_kretprobe kprobe_dispatcher kretprobe_dispatcher
            __stop___tracepoints_ptrs tracepoint_module_list
            ftrace_events event_class_syscall_enter event_class_syscall_exit perf_syscall_enter perf_syscall_exit
            modules mod_tree module_bug_list
            """);

    private static final Set<String> STRUCTS = words("""
            ftrace_ops ftrace_ops_hash ftrace_hash ftrace_func_entry ftrace_page dyn_ftrace fgraph_ops
            trace_array array_buffer fprobe fprobe_hlist fprobe_hlist_node trace_fprobe
            kprobe kretprobe trace_kprobe trace_probe trace_probe_event trace_event_call trace_event_class
            tracepoint tracepoint_func tp_module module
            optimized_kprobe arch_optimized_insn alt_instr
            module_memory module_layout mod_tree_root mod_tree_node latch_tree_root latch_tree_node
            rb_node uprobe uprobe_consumer trace_uprobe path dentry qstr mount vfsmount
            idr xarray xa_node bpf_link bpf_prog bpf_prog_aux bpf_ksym bpf_prog_array bpf_prog_array_item
            bpf_raw_tp_link bpf_raw_event_map bpf_tracing_link bpf_trampoline bpf_perf_link
            bpf_tracing_multi_link bpf_tracing_multi_node bpf_kprobe_multi_link bpf_uprobe_multi_link bpf_uprobe
            perf_event file task_struct files_struct fdtable super_block inode
            """);

    /** Reads kernel memory. */
    @FunctionalInterface
    public interface Source {
        void read(long address, byte[] into) throws IOException;
    }

    /**
     * What one walk found.
     *
     * @param references how many hold each link that hooks something, by its id; pinning one changes this
     * @param settled false if a link was still being attached
     */
    public record Walk(HookTables tables, Map<Long, Long> references, boolean settled) {}

    private final Layouts layouts;
    private final Map<String, Long> symbols;
    private final Repeated<Walk> hooks = new Repeated<>(KernelTables::hooks);
    private final Repeated<CodeTables> code = new Repeated<>(KernelTables::code);
    private final Repeated<List<UnlistedModules.Entry>> unlistedModules = new Repeated<>(UnlistedModules::of);

    KernelTables(Layouts layouts, Map<String, Long> symbols) {
        this.layouts = layouts;
        this.symbols = Map.copyOf(symbols);
    }

    /** @param symbols the addresses of {@link #SYMBOLS} */
    public static KernelTables of(Btf btf, Map<String, Long> symbols) {
        return new KernelTables(btf.layouts(STRUCTS), symbols);
    }

    /** A table that this kernel must have, but that is not among its symbols. */
    public static Optional<String> unlisted(Map<String, Long> symbols) {
        return Stream.concat(
                        Stream.of("init_task"),
                        TABLE_OF.keySet().stream()
                                .filter(symbols::containsKey)
                                .map(TABLE_OF::get)
                                .sorted())
                .filter(table -> !symbols.containsKey(table))
                .findFirst();
    }

    /**
     * Empty if the memory changed under the walk in a way that shows. Other changes show only in a second walk.
     *
     * @throws MalformedException if a struct is not as this code knows it
     */
    public Optional<Walk> walk(Source source) {
        return hooks.from(source);
    }

    private static Walk hooks(KernelMemory memory) {
        BpfLinkTable links = new BpfLinkTable(memory);
        TraceEventTable events = new TraceEventTable(memory, links);
        FtraceTable ftrace = new FtraceTable(memory, links, events);
        HookTables tables = new HookTables(
                ftrace.ops(),
                ftrace.directCalls(),
                new KprobeTable(memory, events).armed(),
                new TracepointTable(memory, links, events).probes(),
                new UprobeTable(memory, links, events).programs(),
                links.tracingLinks());
        return new Walk(tables, links.references(), links.settled());
    }

    /** Empty and exceptions are as for {@link #walk}. */
    public Optional<CodeTables> code(Source source) {
        return code.from(source);
    }

    private static CodeTables code(KernelMemory memory) {
        BpfLinkTable links = new BpfLinkTable(memory);
        return CodeTables.read(memory, new FtraceTable(memory, links, new TraceEventTable(memory, links)));
    }

    /** A module's code, and then its read-only data. Empty and exceptions are as for {@link #walk}. */
    public Optional<List<CodeCheck.Span>> moduleExtents(Source source, long module) {
        return attempt(source, memory -> ModuleMemory.extents(memory, module));
    }

    public Layouts layouts() {
        return layouts;
    }

    /** Asks what descriptors and pinned files refer to. Empty and exceptions are as for {@link #walk}. */
    public <T> Optional<T> files(Source source, Function<FileTable, T> question) {
        return attempt(source, memory -> question.apply(new FileTable(memory)));
    }

    /** Empty and exceptions are as for {@link #walk}. */
    public Optional<List<UnlistedModules.Entry>> unlistedModules(Source source) {
        return unlistedModules.from(source);
    }

    private <T> Optional<T> attempt(Source source, Function<KernelMemory, T> walk) {
        try {
            return Optional.of(walk.apply(new KernelMemory(source, layouts, symbols)));
        } catch (KernelMemory.TornException changed) {
            return Optional.empty();
        }
    }

    /** A walk that is made again only once a word that it went by has changed. */
    private final class Repeated<T> {
        private final Function<KernelMemory, T> walk;
        private @Nullable T found;
        private @Nullable Footprint footprint;

        Repeated(Function<KernelMemory, T> walk) {
            this.walk = walk;
        }

        Optional<T> from(Source source) {
            if (footprint != null && footprint.holds(source)) {
                return Optional.ofNullable(found);
            }
            footprint = null;
            return attempt(source, memory -> {
                T result = walk.apply(memory);
                found = result;
                footprint = memory.footprint();
                return result;
            });
        }
    }

    private static Set<String> words(String text) {
        return Set.of(text.strip().split("\\s+"));
    }
}
