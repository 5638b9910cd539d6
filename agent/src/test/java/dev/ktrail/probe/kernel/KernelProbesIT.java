package dev.ktrail.probe.kernel;

import static dev.ktrail.probe.Samples.options;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbeCatalog;
import dev.ktrail.probe.ProbeCatalog.Listing;
import dev.ktrail.probe.ProbeCatalog.Member;
import dev.ktrail.probe.Samples;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.TracepointFormat;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Kernel probes and tracepoints on real kernels. One recorder carries nearly all of them, since a JVM is slow there. */
@Kernels(value = Kernel.V5_10, portable = true)
class KernelProbesIT {
    private static final int SLEEPERS = 40;

    /**
     * What the scenario left.
     *
     * @param copy the guest's kallsyms, BTF and tracefs lists, for resolving against without another JVM in the guest
     */
    private record Outcome(
            Path recording, Samples samples, String stderr, String byOffset, String byAddress, FakeKernel copy) {}

    private static Outcome outcome(Guest guest) {
        return guest.once("kernel probes", () -> {
            try {
                return play(guest);
            } finally {
                guest.run("""
                        set +e; echo 0 > /sys/kernel/livepatch/kt_patch/enabled
                        while [ -e /sys/kernel/livepatch/kt_patch ]; do sleep 1; done
                        rmmod dummy; rmmod kt_probes; timeout 60 sh -c 'while [ -e /sys/module/kt_patch ] && ! rmmod kt_patch; do sleep 1; done'
                        """);
            }
        });
    }

    private static Outcome play(Guest guest) throws IOException {
        Path header = Programs.resource("probes/kt_probes_trace.h");
        Path module = guest.kernel()
                .module(
                        "probes/kt_probes.c",
                        "-I" + header.getParent(),
                        "-DHEADER_HASH=" + Files.readString(header).hashCode());
        guest.sh("insmod " + Guest.quote(module) + "; modprobe dummy numdummies=0");
        guest.insmod("guest/hooks/modules/kt_patch.c");
        String byOffset = "kprobe:vfs_mkdir+" + afterFtraceSite(guest);
        String byAddress = "kprobe:0x" + guest.sh("grep -m1 ' cmdline_proc_show$' /proc/kallsyms | cut -c1-16");
        String stderr;
        try (Running recorder = guest.record(
                "-o",
                "probes",
                "--quiet",
                "--stacks",
                options(
                        "kprobe:kt_probes:kt_target(a:s32,b:s64)",
                        "kretprobe:kt_target(retval:s32)",
                        "kprobe:vfs_mkdir",
                        "kretprobe:vfs_mkdir",
                        byOffset,
                        byAddress,
                        "kprobe:kt_probes:cmdline_proc_show",
                        "kprobe:kt_scaled",
                        "kprobe:kt_glob_*",
                        "kprobe:kt_sleep()",
                        "kretprobe:kt_sleep",
                        "kprobe:dummy:dummy_change_carrier",
                        "kprobe:version_proc_show",
                        "tracepoint:syscalls:sys_*_mkdir",
                        "tracepoint:kt:kt_fields"),
                "--filter",
                "level < 0")) {
            guest.sh("""
                    echo 5 > /proc/kt_probes; echo -3 > /proc/kt_probes; cat /proc/cmdline /proc/version
                    cp /bin/mkdir maker; ./maker -m 750 made; ! ./maker /proc/sys/none
                    for _ in $(seq %d); do echo 0 > /proc/kt_probes & done; wait
                    ip link add kt0 type dummy; ip link set kt0 carrier off; rmmod dummy
                    """.formatted(SLEEPERS));
            recorder.awaitStderr("the module dummy is not loaded");
            guest.sh("modprobe dummy numdummies=0");
            recorder.awaitStderr("attaching to the new code");
            Await.until(
                    "the probe's return",
                    () -> Samples.resumed(guest.fetch("probes"), "kprobe:dummy:dummy_change_carrier"));
            guest.sh("ip link add kt0 type dummy; ip link set kt0 carrier on");
            stderr = recorder.stop().ok().stderr();
        }
        Path recording = guest.fetch("probes");
        return new Outcome(recording, Samples.decode(recording), stderr, byOffset, byAddress, copyKernel(guest));
    }

    /** The offset of vfs_mkdir's next instruction. The site follows an endbr64 on kernels built for IBT. */
    private static int afterFtraceSite(Guest guest) {
        return guest.run("grep -qw ibt_selftest /proc/kallsyms").status() == 0 ? 9 : 5;
    }

    private static FakeKernel copyKernel(Guest guest) {
        Path root = guest.shared().resolve("kernel-copy");
        guest.sh("mkdir " + Guest.quote(root) + "; cd " + Guest.quote(root) + """
                ; mkdir tracing; cat /sys/kernel/tracing/available_filter_functions > tracing/available_filter_functions
                cat /sys/kernel/tracing/events/*/*/format | cat > formats
                for file in proc/kallsyms sys/kernel/btf/{vmlinux,dummy} sys/kernel/debug/kprobes/blacklist sys/module/{dummy,kt_probes}/initstate; do
                    [ -e "/$file" ] || continue
                    mkdir -p "${file%/*}"; dd if="/$file" of="$file" obs=1M status=none
                done
                """);
        return new FakeKernel(root);
    }

    @GuestTest
    void recordsBySymbolOffsetAddressModuleAndGlob(Guest guest) {
        Outcome outcome = outcome(guest);
        Samples samples = outcome.samples();
        assertThat(samples.values("kprobe:kt_probes:kt_target", "args"))
                .containsExactly(Map.of("a", 5L, "b", -100L), Map.of("a", -3L, "b", -100L));
        assertThat(samples.values("kretprobe:kt_target", "retval")).containsExactly(-95L, -103L);
        assertThat(samples.values("kretprobe:kt_target", "duration_ns")).doesNotContainNull();
        assertThat(samples.by("maker").of(outcome.byOffset())).hasSize(1);
        assertThat(samples.by("cat").of(outcome.byAddress())).hasSize(1);
        assertThat(samples.argument("kprobe:kt_probes:cmdline_proc_show", "arg0"))
                .containsExactly("0x5", "0xfffffffffffffffd");
        assertThat(samples.values("kprobe:kt_scaled", "function"))
                .containsExactly("kt_scaled.constprop.0", "kt_scaled.constprop.0");
        assertThat(samples.values("kprobe:kt_glob_*", "function"))
                .containsExactlyInAnyOrder("kt_glob_one", "kt_glob_two", "kt_glob_one", "kt_glob_two");
    }

    @GuestTest
    void takesArgumentsFromBtfAndNamesKernelFrames(Guest guest) {
        Samples samples = outcome(guest).samples().by("maker");
        // The kretprobe has replaced the return address, which the unwinder recovers since Linux 5.16.
        String caller = guest.kernel().isAtLeast("5.16") ? "__x64_sys_mkdir" : "kretprobe_trampoline";
        assertThat(samples.of("kprobe:vfs_mkdir")).singleElement().satisfies(hit -> {
            assertThat(Json.map(hit.get("args")))
                    .containsKeys("dir", "dentry")
                    .doesNotContainKey("arg0")
                    .containsEntry("mode", 0750L);
            assertThat(Json.maps(hit.get("stack")))
                    .extracting(frame -> frame.get("symbol"))
                    .containsSubsequence("vfs_mkdir", caller, "mkdir");
        });
        assertThat(outcome(guest).samples().by("cat").of(outcome(guest).byAddress()))
                .flatExtracting(hit -> Json.maps(hit.get("stack")))
                .extracting(frame -> frame.get("symbol"))
                .containsSubsequence("cmdline_proc_show", "vfs_read", "ksys_read");
        // Since Linux 6.15 it returns the new dentry.
        assertThat(samples.values("kretprobe:vfs_mkdir", "retval"))
                .singleElement()
                .asString()
                .matches(guest.kernel().isAtLeast("6.15") ? "0xffff\\p{XDigit}{12}" : "0");
    }

    @GuestTest
    void aProbeInAModuleSurvivesItsReloadWithTheModulesBtf(Guest guest) {
        Samples samples = outcome(guest).samples();
        String probe = "kprobe:dummy:dummy_change_carrier";
        // Modules have BTF since 5.11.
        if (guest.kernel().isAtLeast("5.11")) {
            assertThat(samples.argument(probe, "new_carrier")).containsExactly(0L, 1L);
        } else {
            assertThat(samples.argument(probe, "arg1")).containsExactly("0x0", "0x1");
        }
    }

    @GuestTest
    void warnsOfALivepatchAndOfARenaming(Guest guest) {
        assertThat(outcome(guest).stderr())
                .contains("version_proc_show is livepatched by kt_patch", "probing kt_scaled.constprop.0");
    }

    @GuestTest
    void reportsReturnsThatTheKernelMissed(Guest guest) {
        Outcome outcome = outcome(guest);
        int returns = outcome.samples().of("kretprobe:kt_sleep").size();
        assertThat(outcome.samples().of("kprobe:kt_sleep")).hasSize(SLEEPERS);
        assertThat(returns).isBetween(1, SLEEPERS - 1);
        assertThat(Ktrail.json("stats", outcome.recording()))
                .filteredOn(line -> "kt_sleep".equals(line.get("function")))
                .extracting(line -> line.get("unmatched_entries"))
                .contains((long) SLEEPERS - returns);
    }

    @GuestTest
    void decodesEveryShapeOfFieldOfTheHitsThatPassTheFilter(Guest guest) {
        Samples samples = outcome(guest).samples();
        assertThat(samples.values("tracepoint:kt:kt_fields", "fields"))
                .containsExactly(Map.of(
                        "level",
                        -3L,
                        "big",
                        new BigInteger("18446744073709551615"),
                        "where",
                        "0xabc0",
                        "tag",
                        "full",
                        "pair",
                        List.of(-300L, 300L),
                        "text",
                        "hello",
                        "list",
                        List.of(1L, 70_000L, 4_294_967_295L),
                        "relative",
                        "rel"));
        List<Map<String, Object>> mkdirs = samples.by("maker").of("tracepoint:syscalls:sys_*_mkdir");
        assertThat(mkdirs)
                .extracting(hit -> hit.get("function"))
                .containsExactly(
                        "syscalls:sys_enter_mkdir",
                        "syscalls:sys_exit_mkdir",
                        "syscalls:sys_enter_mkdir",
                        "syscalls:sys_exit_mkdir");
        assertThat(Json.map(mkdirs.getLast().get("fields"))).containsEntry("ret", -2L);
    }

    @GuestTest
    void explainsAndListsFromARealKernelsTables(Guest guest) throws IOException {
        Outcome outcome = outcome(guest);
        FakeKernel kernel = outcome.copy();
        assertThat(kernel.refusal("kprobe:vfs_raed")).contains("Did you mean vfs_read,");
        assertThat(kernel.refusal("kprobe:cmdline_proc_show"))
                .contains("ambiguous", outcome.byAddress() + " (in vmlinux)", "(in kt_probes)");
        assertThat(kernel.refusal("kprobe:do_int3")).contains("blacklisted");
        assertThat(kernel.refusal("kprobe:kt_glob_forbidden")).contains("blacklisted");
        assertThat(kernel.refusal("kprobe:kt_inlined")).contains("inlined");
        assertThat(kernel.refusal("kprobe:start_kernel")).contains("__init");
        assertThat(kernel.refusal("kprobe:*")).contains("limit of 1024");
        List<Listing> listed =
                new ProbeCatalog(kernel.files, ResolveOptions.DEFAULTS, true).list("kprobe:vfs_read", _ -> {});
        assertThat(listed.getFirst().members())
                .containsExactly(
                        new Member("file", "struct file *"),
                        new Member("buf", "char *"),
                        new Member("count", "size_t"),
                        new Member("pos", "loff_t *"));
        String[] formats = Files.readString(kernel.root.resolve("formats")).split("(?m)^(?=name: )", -1);
        assertThat(formats)
                .hasSizeGreaterThan(1000)
                .allSatisfy(format -> assertThat(TracepointFormat.parse(format).fields())
                        .hasSize((int) format.lines()
                                .filter(line -> line.startsWith("\tfield:") && !line.contains(" common_"))
                                .count()));
    }

    @GuestTest
    void aProbeThatTheKernelRefusesLeavesNothingAttached(Guest guest) {
        String inside = "kprobe:vfs_mkdir+" + (afterFtraceSite(guest) - 2);
        Result result = guest.run("ktrail record -o refused -e kprobe:vfs_rmdir -e " + inside)
                .expect(1);
        assertThat(result.stderr())
                .contains(inside, "EILSEQ", "inside an instruction")
                .doesNotContain("\tat ");
        assertThat(guest.sh("cat /sys/kernel/debug/kprobes/list")).isEmpty();
    }

    @GuestTest
    void anUnprivilegedUserRecordsTheSyscallsOfTheirOwnCommand(Guest guest) {
        guest.sh("""
                paranoid=/proc/sys/kernel/perf_event_paranoid
                trap "echo $(< $paranoid) > $paranoid; mount -o remount,gid=0,mode=700 /sys/kernel/tracing" EXIT
                echo 2 > $paranoid; mount -o remount,gid=65534,mode=750 /sys/kernel/tracing
                # The checkout may be in a private home; the change stays in the guest.
                for file in "$(realpath "$(command -v ktrail)")" ~/.; do
                    for ((up = 0; up < 12; up++)); do file=$(dirname "$file"); chmod o+x "$file"; done
                done
                install -d -o 65534 user; cd user
                setpriv --reuid 65534 --regid 65534 --clear-groups \\
                    ktrail record -o rec -e tracepoint:syscalls:sys_enter_mkdir -- sh -c 'mkdir -m 700 a; mkdir -m 711 b'
                """);
        assertThat(Samples.decode(guest.fetch("user/rec")).all())
                .extracting(hit -> Json.map(hit.get("fields")).get("mode"))
                .containsExactly(0700L, 0711L);
    }

    /** On one CPU: emulated CPUs that patch at the same time have crashed the guest. */
    @GuestTest
    void theFunctionTracerShowsFunctionAndCaller(Kernel kernel) {
        try (Guest guest = Guest.fresh(kernel).cpus(1).boot();
                Running recorder = guest.record(
                        "-o",
                        "rec",
                        "--quiet",
                        "--allow-patch-storm",
                        "--verify-interval",
                        0,
                        "--cpu",
                        0,
                        "-e",
                        "ftrace:shmem_mkd*,shmem_rmdir")) {
            assertThat(guest.sh("mkdir made; rmdir made; cut -d' ' -f1 /sys/kernel/tracing/enabled_functions")
                            .lines())
                    .containsExactlyInAnyOrder("shmem_mkdir", "shmem_rmdir");
            recorder.stop().ok();
            assertThat(Samples.decode(guest.fetch("rec")).all())
                    .extracting(hit -> hit.get("function") + " from " + hit.get("caller"))
                    .satisfiesExactly(
                            hit -> assertThat(hit).isEqualTo("shmem_mkdir from vfs_mkdir"),
                            hit -> assertThat(hit).startsWith("shmem_rmdir from vfs_rmdir"));
        }
    }
}
