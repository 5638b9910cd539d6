package dev.ktrail.model.hooks;

import dev.ktrail.model.hooks.Joiner.Family;
import dev.ktrail.model.hooks.Joiner.Place;
import dev.ktrail.testing.Kernel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Deals every way of attaching that a kernel has, each on random ones of a few sites. */
final class Joiners {
    /** Where the guest keeps what {@link TestAgents} built. */
    static final String FOLDER = "/scratch/agents";

    private static final List<String> FUNCTIONS = List.of("vfs_mkdir", "vfs_unlink", "vfs_link");
    private static final String FORK = "sched_process_fork";
    private static final String MKDIR = "sys_enter_mkdir";

    private enum Hold {
        LINK,
        PINNED,
        IOCTL
    }

    private final Random random;
    private final int innerOffset;
    private final boolean hasFprobes;
    private final boolean hasTracingMulti;
    private final List<Joiner> dealt = new ArrayList<>();

    private Joiners(Kernel kernel, int innerOffset, Random random) {
        this.random = random;
        this.innerOffset = innerOffset;
        hasFprobes = kernel.isAtLeast(Kernel.V6_12);
        hasTracingMulti = kernel.isAtLeast(Kernel.V7_3);
    }

    static List<Joiner> deal(Kernel kernel, int innerOffset, Random random) {
        Joiners joiners = new Joiners(kernel, innerOffset, random);
        joiners.realAgents();
        joiners.loaders();
        joiners.tracefsUsers();
        joiners.modules();
        Collections.shuffle(joiners.dealt, random);
        return joiners.dealt;
    }

    private void realAgents() {
        real("vfsstat-libbpf", List.of(new Place("bpf", "vfs_mkdir")), "stdbuf -oL vfsstat-libbpf 10000", "TIME");
        String entered = function();
        String probed = function();
        String script = "fentry:%s { @a++ } kprobe:%s { @b++ } tracepoint:syscalls:%s { @c++ }"
                .formatted(entered, probed, MKDIR);
        String ready = "__BPFTRACE_NOTIFY_PROBES_ATTACHED";
        real(
                "bpftrace",
                List.of(new Place("bpf", entered), new Place("kprobe", probed), new Place("tracepoint", MKDIR)),
                "env " + ready + "=1 bpftrace -e '" + script + "'",
                ready);
    }

    private void loaders() {
        for (Hold hold : List.of(Hold.LINK, Hold.IOCTL)) {
            loader("kprobe", hold, "kprobe", List.of(function()));
            loader("uprobe", hold, "uprobe", List.of("kt_first"));
            loaderAt("tracepoint", hold, "sched:" + FORK, places("tracepoint", List.of(FORK)));
            loaderAt("tracepoint", hold, "syscalls:" + MKDIR, places("tracepoint", List.of(MKDIR)));
        }
        loader("kprobe", Hold.PINNED, "kprobe", List.of(function()));
        loader("kretprobe", anyOf(List.of(Hold.values())), "kprobe", List.of(function()));
        String inner = function();
        loaderAt("kprobe", Hold.LINK, inner + "+" + innerOffset, places("kprobe", List.of(inner + "+")));
        loader("uretprobe", linkOrPin(), "uprobe", List.of(anyOf(List.of("kt_first", "kt_second"))));
        loader("fentry", Hold.LINK, "bpf", List.of(function()));
        loader("fentry", Hold.PINNED, "bpf", List.of(function()));
        loader("fexit", linkOrPin(), "bpf", List.of(function()));
        loaderAt("lsm", Hold.LINK, "path_mkdir", places("bpf", List.of("bpf_lsm_path_mkdir")));
        loaderAt("lsm", linkOrPin(), "path_mkdir", places("bpf", List.of("bpf_lsm_path_mkdir")));
        loader("freplace", linkOrPin(), "bpf", List.of("kt_part"));
        loader("raw_tracepoint", linkOrPin(), "tracepoint", List.of(FORK));
        loader("tp_btf", linkOrPin(), "tracepoint", List.of(FORK));
        if (hasFprobes) {
            loader("kprobe_multi", Hold.LINK, "ftrace", functions());
            loader("kprobe_multi", Hold.PINNED, "ftrace", functions());
            loader("uprobe_multi", linkOrPin(), "uprobe", List.of("kt_first", "kt_second"));
        }
        if (hasTracingMulti) {
            loader("tracing_multi", Hold.LINK, "bpf", functions());
            loader("tracing_multi", Hold.PINNED, "bpf", functions());
        }
    }

    private void tracefsUsers() {
        event("kprobe event", "p", "kprobe", "");
        event("kprobe event", "p", "kprobe", "");
        event("kretprobe event", "r", "kprobe", "");
        if (hasFprobes) {
            event("fprobe event", "f", "ftrace", "");
            event("fprobe exit event", "f", "ftrace", "%return");
        }
        for (int i = 0; i < 2; i++) {
            List<String> traced = functions();
            String join = "add_instance " + name() + " " + String.join(" ", traced);
            tracefs("function tracer", places("ftrace", traced), join, "remove_instance " + name());
        }
        List<String> graphed = functions();
        tracefs(
                "function_graph",
                places("ftrace", graphed),
                "trace_graph " + String.join(" ", graphed),
                "remove_graph");
    }

    private void modules() {
        onFunction("kt_kprobe", "kprobe", "");
        onFunction("kt_kprobe", "kprobe", "on_return=1");
        String inner = function();
        module("kt_kprobe", new Place("kprobe", inner + "+"), "function=" + inner + " offset=" + innerOffset);
        onFunction("kt_ops", "ftrace", "");
        onFunction("kt_ops", "ftrace", "guarded=1");
        module("kt_tracepoint", new Place("tracepoint", FORK), "tracepoint=" + FORK);
        if (hasFprobes) {
            onFunction("kt_fprobe", "ftrace", "");
            onFunction("kt_fprobe", "ftrace", "on_return=1");
        }
    }

    private void real(String comm, List<Place> sites, String command, String ready) {
        add(comm, Family.BPF, sites, "agent " + command, ready, "end_process PID", comm, null);
    }

    private void loader(String way, Hold hold, String mechanism, List<String> targets) {
        loaderAt(way, hold, String.join(",", targets), places(mechanism, targets));
    }

    private void loaderAt(String way, Hold hold, String target, List<Place> sites) {
        String join = FOLDER + "/kt_attach " + name() + " " + way + " " + target;
        String pin = "/sys/fs/bpf/" + name();
        String kind = way + " " + hold;
        if (hold == Hold.PINNED) {
            add(kind, Family.BPF, sites, join + " --pin " + pin, "", "unpin " + pin + " PROGRAM", "kt_attach", null);
        } else {
            String option = hold == Hold.IOCTL ? " --ioctl" : "";
            add(kind, Family.BPF, sites, join + option, "attached", "end_process PID", "kt_attach", null);
        }
    }

    private void event(String kind, String type, String mechanism, String suffix) {
        String function = function();
        String join = "add_event " + type + " " + name() + " " + function + suffix;
        tracefs(kind, places(mechanism, List.of(function)), join, "remove_event " + name());
    }

    private void tracefs(String kind, List<Place> sites, String join, String leave) {
        add(kind, Family.TRACEFS, sites, "named " + name() + " " + join, "", leave, name(), null);
    }

    private void onFunction(String module, String mechanism, String parameter) {
        String function = function();
        module(module, new Place(mechanism, function), ("function=" + function + " " + parameter).strip());
    }

    private void module(String module, Place site, String parameters) {
        String join = "insmod " + FOLDER + "/" + module + ".ko " + parameters;
        add(module + " " + parameters, Family.MODULE, List.of(site), join, "", "rmmod " + module, "insmod", module);
    }

    private void add(
            String kind,
            Family family,
            List<Place> sites,
            String join,
            String ready,
            String leave,
            String comm,
            @Nullable String slot) {
        dealt.add(new Joiner(name(), kind, family, sites, join, ready, leave, comm, slot));
    }

    /** That of the next to be added. */
    private String name() {
        return "kt" + dealt.size();
    }

    private Hold linkOrPin() {
        return anyOf(List.of(Hold.LINK, Hold.PINNED));
    }

    private String function() {
        return anyOf(FUNCTIONS);
    }

    private List<String> functions() {
        String omitted = function();
        return FUNCTIONS.stream().filter(function -> !function.equals(omitted)).toList();
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<Place> places(String mechanism, List<String> targets) {
        return targets.stream().map(target -> new Place(mechanism, target)).toList();
    }
}
