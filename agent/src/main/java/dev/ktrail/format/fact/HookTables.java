package dev.ktrail.format.fact;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel's own tables said is attached, read from its memory. Two walks in a row found the same.
 *
 * @param ftrace {@code ftrace_ops_list}
 * @param direct {@code direct_functions}
 * @param kprobes the armed ones of {@code kprobe_table}
 * @param uprobes those that run BPF programs
 * @param tracingLinks the BPF programs behind trampolines, and those that replace a function of another program
 */
public record HookTables(
        List<Ops> ftrace,
        List<DirectCall> direct,
        List<Kprobe> kprobes,
        List<Tracepoint> tracepoints,
        List<Uprobe> uprobes,
        List<TracingLink> tracingLinks) {
    /**
     * One registered callback. One that runs several BPF programs is listed once for each.
     *
     * @param object the address of its {@code ftrace_ops}, {@code fprobe}, {@code kprobe} or uprobe consumer; for a
     *     tracepoint, its data
     * @param name of its trace event or tracefs instance
     * @param event the {@code trace_event_call} that it serves or, for an ftrace_ops that is no tracer's, its private data
     * @param stamp is likely to change when tracefs switches it off and on again; 0 for other users
     */
    public record Probe(
            long object,
            long callback,
            @Nullable String name,
            long event,
            long stamp,
            @Nullable Program program) {}

    /**
     * A BPF program in one attachment.
     *
     * @param symbol empty unless it was compiled to machine code
     * @param code where that starts
     * @param link null if it was attached through a perf descriptor alone
     */
    public record Program(
            long id, String symbol, long code, @Nullable Long link) {}

    /**
     * An ftrace_ops.
     *
     * @param trampoline 0 if it has none
     * @param subscribers those that it calls in turn: function graph's subops, and fprobes
     */
    public record Ops(
            Probe probe, long trampoline, boolean savesRegisters, List<Long> sites, List<Subscriber> subscribers) {}

    /** A callback behind an ftrace_ops, at some of its sites. */
    public record Subscriber(Probe probe, List<Long> sites) {}

    /** A site that calls a BPF trampoline, or a module's own. */
    public record DirectCall(long site, long target) {}

    /** A kprobe or, if it {@code returns}, a kretprobe. */
    public record Kprobe(Probe probe, long site, boolean returns, boolean onFtrace, boolean optimised) {}

    /** @param address of the {@code struct tracepoint} */
    public record Tracepoint(Probe probe, String name, long address) {}

    /** @param offset in the file */
    public record Uprobe(Probe probe, String file, long offset) {}

    /** @param functions where each starts */
    public record TracingLink(Program program, List<Long> functions) {}

    /** Those of ops, kprobes, tracepoints and uprobes. */
    public Stream<Probe> probes() {
        return Stream.of(
                        ftrace.stream().map(Ops::probe),
                        kprobes.stream().map(Kprobe::probe),
                        tracepoints.stream().map(Tracepoint::probe),
                        uprobes.stream().map(Uprobe::probe))
                .flatMap(Function.identity());
    }
}
