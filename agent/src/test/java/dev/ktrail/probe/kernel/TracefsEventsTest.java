package dev.ktrail.probe.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.UsageException;
import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.spec.ResolveOptions;
import java.util.List;
import org.junit.jupiter.api.Test;

class TracefsEventsTest {
    private static final int EINVAL = 22;

    private final FakeKernel kernel = new FakeKernel()
            .write("proc/self/status", "CapEff:\t0000004000000000\n")
            .write("tracing/events/enable", "0")
            .write("tracing/events/sched/filter", "none")
            .write("tracing/events/sched/sched_switch/format", format(7))
            .write("tracing/events/sched/sched_waking/format", format(8))
            .write("tracing/events/syscalls/sys_enter_read/format", format(9))
            .write("tracing/events/ftrace/function/format", format(1))
            .write("tracing/available_filter_functions", "vfs_read\nvfs_write\n")
            .write("tracing/dyn_ftrace_total_info", "43635 pages:171 groups: 5\n");

    private static String format(int id) {
        return "name: x\nID: " + id + "\nformat:\n\tfield:int prio;\toffset:8;\tsize:4;\tsigned:1;\n";
    }

    @Test
    void expandsGlobsOverTracepointsAlone() {
        assertThat(kernel.plans("tracepoint:*:*"))
                .extracting(plan -> plan.attr().config())
                .containsExactly(7L, 8L, 9L);
        ProbePlan plan = kernel.plan("tracepoint:sched:sched_switch");
        assertThat(plan.attr()).isEqualTo(new ProbeAttr(2, 7, null, 0, 0, true, false, false));
        assertThat(plan.optional()).isFalse();
        assertThat(plan.definition().format()).isEqualTo(format(7));
    }

    @Test
    void saysWhatIsMissing() {
        assertThat(kernel.refusal("tracepoint:sched:sched_swich")).contains("Did you mean sched:sched_switch?");
        assertThat(kernel.refusal("tracepoint:irq:sched_waking")).contains("Did you mean sched:sched_waking?");
        assertThat(kernel.refusal("tracepoint:..:events")).contains("no such tracepoint");
        assertThat(kernel.refusal("tracepoint:ftrace:function")).contains("use kprobe: or ftrace:");
        assertThat(new FakeKernel().refusal("tracepoint:sched:sched_switch")).contains("mount -t tracefs");
    }

    @Test
    void excludesTheKernelOnlyForSyscallsOfTheUnprivileged() {
        assertThat(kernel.plans("tracepoint:*:*")).noneMatch(plan -> plan.attr().excludeKernel());
        kernel.write("proc/self/status", "CapEff:\t0000000000000000\n");
        assertThat(kernel.plans("tracepoint:*:*"))
                .extracting(plan -> plan.attr().excludeKernel())
                .containsExactly(false, false, true);
    }

    @Test
    void eachFilterMakesAProbeOfItsOwn() {
        String probe = "tracepoint:sched:sched_switch";
        List<ProbePlan> plans = kernel.resolver()
                .resolve(List.of(
                        new ProbeRequest(probe, "prio < 5"),
                        new ProbeRequest(probe, "prio > 9"),
                        new ProbeRequest(probe, "prio < 5")));
        assertThat(plans).extracting(ProbePlan::filter).containsExactly("prio < 5", "prio > 9");
        assertThat(plans.getFirst().explainFilter(EINVAL)).contains("prio, common_pid");
        assertThatThrownBy(() -> kernel.resolver().resolve(List.of(new ProbeRequest(probe, " "))))
                .isInstanceOf(UsageException.class);
    }

    @Test
    void theFunctionTracerStatesItsCostAndChecksItsPatternBeforeTheStorm() {
        assertThat(kernel.refusal("ftrace:vfs_*")).contains("43,635", "twice", "kprobe:vfs_*", "--allow-patch-storm");
        kernel.with(new ResolveOptions(0, null, false, true));
        ProbePlan plan = kernel.plan("ftrace:vfs_r*,vfs_write");
        assertThat(plan.attr()).isEqualTo(new ProbeAttr(2, 1, null, 0, 0, false, false, true));
        assertThat(plan.filter()).isEqualTo("ip == vfs_r*,vfs_write");
        assertThat(kernel.refusal("ftrace:vfs_read,vfs_wrte")).contains("Did you mean vfs_write?");
        assertThat(kernel.refusal("ftrace:vfs_read || ip != x")).contains("function names or globs");
    }
}
