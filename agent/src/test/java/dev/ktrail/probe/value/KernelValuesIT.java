package dev.ktrail.probe.value;

import static dev.ktrail.probe.Samples.options;
import static dev.ktrail.probe.value.ValuesProgram.arguments;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Probes that read memory, on real kernels. One recorder carries them all. */
@Kernels(value = Kernel.V5_10, portable = true)
class KernelValuesIT {
    private static final String IN_MODULE = "kprobe:dummy:dummy_change_carrier";
    private static final String DEFINED = "cat /sys/kernel/tracing/dynamic_events";

    /** @param left what tracefs and the list of kprobes held after the recorder's end */
    private record Outcome(Path recording, Samples samples, String inode, String stderr, String left) {}

    private static Outcome outcome(Guest guest) {
        return guest.once("kernel values", () -> {
            try {
                return play(guest);
            } finally {
                guest.run(
                        "echo 1 > /proc/sys/kernel/ftrace_enabled; echo 1 > /sys/kernel/debug/kprobes/enabled; rmmod dummy");
            }
        });
    }

    private static Outcome play(Guest guest) {
        guest.sh("cp " + Guest.quote(Programs.compileC("probes/kernel_values.c", "-static")) + " knower; cp "
                + Guest.quote(ValuesProgram.build("-O2")) + " app; modprobe dummy numdummies=0");
        String mine = "comm == \"knower\"";
        try (Running recorder = guest.record(
                "-o",
                "values",
                "--quiet",
                "--verify-interval",
                0,
                ValuesProgram.options("./app"),
                options(
                        "kprobe:vfs_read(name=file->f_path.dentry->d_name.name:str,count,"
                                + "file->f_path.dentry->d_name.len,file->f_inode->i_mode,file->f_inode->i_ino,file->f_inode->i_uid)"),
                "--filter",
                "count > 4096 && name == \"known.txt\"",
                options("kprobe:do_sys_openat2(filename:str,dfd)"),
                "--filter",
                mine,
                options("kprobe:do_futex(val3,word=uaddr[0]:s32)"),
                "--filter",
                mine,
                options("kprobe:set_user_nice(nice,task=p->comm,p->signal->oom_score_adj,p->sched_reset_on_fork)"),
                options("kretprobe:do_sys_openat2"),
                "--filter",
                mine + " && retval == -2",
                options("kretprobe:shmem_file_setup(retval->f_path.dentry->d_name.name:str)"),
                options("tracepoint:syscalls:sys_enter_openat"),
                "--filter",
                mine + " && dfd < 0 && dfd != -100",
                options(IN_MODULE + "(name=+0(arg0):u8,arg1:u8)"),
                "--filter",
                "arg1 < 2")) {
            String inode = guest.sh("./app; ./knower");
            guest.sh("ip link add kt0 type dummy; ip link set kt0 carrier off; rmmod dummy");
            recorder.awaitStderr("the module dummy is not loaded");
            guest.sh("modprobe dummy numdummies=0");
            Await.until("the probe's return", () -> Samples.resumed(guest.fetch("values"), IN_MODULE));
            guest.sh(
                    "ip link add kt0 type dummy; ip link set kt0 carrier on; echo 0 > /sys/kernel/debug/kprobes/enabled");
            recorder.awaitStderr("kprobe:vfs_read cannot fire: all kprobes are switched off");
            guest.sh("echo 1 > /sys/kernel/debug/kprobes/enabled");
            Await.until("the gap's end", () -> Samples.resumed(guest.fetch("values"), "kprobe:vfs_read"));
            String stderr = recorder.stop().ok().stderr();
            Path recording = guest.fetch("values");
            return new Outcome(
                    recording,
                    Samples.decode(recording),
                    inode,
                    stderr,
                    guest.sh(DEFINED + " /sys/kernel/debug/kprobes/list"));
        }
    }

    @GuestTest
    void readsMembersStringsAndTheSeventhArgumentByBtf(Guest guest) {
        Samples samples = outcome(guest).samples().by("knower");
        assertThat(arguments(samples, "kprobe:vfs_read"))
                .containsExactly("{name=known.txt, count=5000, len=9, i_mode=" + 0100640 + ", i_ino="
                        + outcome(guest).inode() + ", i_uid=0}");
        assertThat(arguments(samples, "kprobe:do_sys_openat2"))
                .containsExactly(
                        "{filename=known.txt, dfd=-100}",
                        "{filename=missing.txt, dfd=-100}",
                        "{filename=null, dfd=-5}",
                        "{filename=/proc/self/oom_score_adj, dfd=-100}");
        assertThat(arguments(samples, "kprobe:do_futex"))
                .containsExactly("{val3=4660, word=-77}", "{val3=4661, word=null}");
        assertThat(arguments(samples, "kprobe:set_user_nice"))
                .containsExactly(
                        "{nice=-3, task=knower, oom_score_adj=-321, sched_reset_on_fork=0}",
                        "{nice=-4, task=knower, oom_score_adj=-321, sched_reset_on_fork=1}");
        assertThat(samples.values("kretprobe:do_sys_openat2", "retval")).containsExactly(-2L);
        assertThat(samples.values("kretprobe:shmem_file_setup", "retval")).containsExactly("memfd:known");
        assertThat(samples.values("tracepoint:syscalls:sys_enter_openat", "fields"))
                .extracting(fields -> Json.map(fields).get("dfd"))
                .containsExactly(-5L);
    }

    @GuestTest
    void userProbesGiveTheSameOnEveryKernel(Guest guest) {
        ValuesProgram.check(outcome(guest).samples(), "./app");
    }

    @GuestTest
    void aDefinitionFollowsItsModuleCountsAsKtrailsOwnAndIsRemovedAtTheEnd(Guest guest) {
        Outcome outcome = outcome(guest);
        assertThat(outcome.samples().argument(IN_MODULE, "arg1")).containsExactly(0L, 1L);
        assertThat(outcome.left()).isEmpty();
        assertThat(guest.console()).doesNotContain("trace_uprobe.c", "trace_event_perf.c");
        List<Map<String, Object>> timeline = Ktrail.json("timeline", outcome.recording());
        for (String function : List.of("do_futex", "shmem_file_setup", "do_sys_openat2")) {
            assertThat(timeline)
                    .as(function)
                    .filteredOn(line -> "hook_added".equals(line.get("type")) && function.equals(line.get("function")))
                    .first()
                    .satisfies(hook -> assertThat(Json.map(hook.get("by"))).containsEntry("own", true));
        }
    }

    /** {@link DefinitionsIT} plays twenty rounds with a uprobe. A start takes too long here for as many. */
    @GuestTest
    @Tag("extended")
    void aKilledRecordersKprobeIsDisarmedAndTheNextStartRemovesIt(Guest guest) {
        String listed = "cat /sys/kernel/debug/kprobes/list";
        try (Running recorder = guest.record(
                "-o", "killed", "--verify-interval", 0, "-e", "kprobe:vfs_mkdir(dentry->d_name.name:str)")) {
            assertThat(guest.sh(listed)).contains("vfs_mkdir").doesNotContain("[DISABLED]");
            recorder.stop("KILL");
        }
        Await.until("the kprobe's disarming", () -> guest.sh(listed).contains("[DISABLED]"));
        assertThat(guest.sh("cat /sys/kernel/tracing/enabled_functions")).doesNotContain("vfs_mkdir");
        try (Running withoutProbes = guest.record("-o", "killed", "--verify-interval", 0)) {
            withoutProbes.stop().ok();
        }
        assertThat(guest.sh(DEFINED + "; " + listed)).isEmpty();
    }

    @GuestTest
    @Tag("extended")
    void agreesWithBpftrace(Guest guest) {
        Samples samples = outcome(guest).samples().by("knower");
        String program = """
                kprobe:vfs_read /comm == "knower" && arg2 > 4096/ {
                  $f = (struct file *)arg0;
                  printf("{name=%s, count=%lu, len=%u, i_mode=%u, i_ino=%lu, i_uid=%u}\\n", str($f->f_path.dentry->d_name.name),
                    arg2, $f->f_path.dentry->d_name.len, $f->f_inode->i_mode, $f->f_inode->i_ino, $f->f_inode->i_uid.val);
                }
                kprobe:do_sys_openat2 /comm == "knower" && arg1/ { printf("{filename=%s, dfd=%d}\\n", str(uptr(arg1)), (int32)arg0); }
                kprobe:do_futex /comm == "knower" && arg0 > 8/ {
                  printf("{val3=%u, word=%d}\\n", *kptr((uint32 *)(reg("sp") + 8)), *uptr((int32 *)arg0));
                }
                kprobe:set_user_nice /comm == "knower"/ {
                  $p = (struct task_struct *)arg0;
                  printf("{nice=%ld, task=%s, oom_score_adj=%d, sched_reset_on_fork=%d}\\n", (int64)arg1, $p->comm,
                    $p->signal->oom_score_adj, $p->sched_reset_on_fork);
                }
                """;
        List<String> theirs = guest.run("agent bpftrace -q -e " + Guest.quote(program) + " -c /scratch/knower")
                .ok()
                .lines();
        assertThat(theirs.stream().filter(line -> line.startsWith("{")))
                .containsExactlyInAnyOrderElementsOf(
                        List.of("vfs_read", "do_sys_openat2", "do_futex", "set_user_nice").stream()
                                .flatMap(function -> arguments(samples, "kprobe:" + function).stream())
                                .filter(line -> !line.contains("null"))
                                .toList());
    }
}
