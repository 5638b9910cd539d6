package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.format.Page;
import dev.ktrail.model.hooks.KernelLists;
import dev.ktrail.output.export.PerfScript;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Ktrail and perf record the same changes, and each reads the other's. */
@Tag("extended")
@Kernels(Kernel.V6_12)
class PerfInteropGuestIT {
    private static final String ACTIONS = """
            cd /sys/kernel/tracing
            echo vfs_rmdir > set_ftrace_filter
            echo function > current_tracer
            cat enabled_functions > /scratch/enabled
            mkdir /scratch/made
            """;

    private record Captures(Path ktrail, Path perf, Path enabledFunctions) {}

    private static Captures capture(Guest guest) {
        return guest.once("interop", () -> {
            try (Running recorder = guest.record(
                    "-o", "interop.rec", "--stacks", "-e", "kprobe:vfs_mkdir()", "--verify-interval", "0")) {
                guest.sh("perf record -qNB --no-bpf-event -a --kcore -k mono -e dummy -o interop.perf -- sh -ec "
                        + Guest.quote(ACTIONS));
                recorder.stop().ok();
            }
            guest.sh(
                    "echo nop > /sys/kernel/tracing/current_tracer; echo > /sys/kernel/tracing/set_ftrace_filter; rmdir made");
            return new Captures(guest.fetch("interop.rec"), guest.fetch("interop.perf"), guest.fetch("enabled"));
        });
    }

    /**
     * Perf takes a module for one range, and names a trampoline that lies between a module's sections after the
     * module's data. The kernel's own list says where the trampoline is.
     */
    private static List<PerfScript.Poke> perfsPokes(Captures captures) throws IOException {
        long start = KernelLists.trampolineOf("vfs_rmdir", Files.readString(captures.enabledFunctions()));
        return PerfScript.pokes(captures.perf()).stream()
                .map(poke -> {
                    long offset = Long.parseUnsignedLong(poke.address().substring(2), 16) - start;
                    String place = offset >= 0 && offset < Page.BYTES
                            ? "ftrace_trampoline+0x" + Long.toHexString(offset)
                            : poke.place();
                    return new PerfScript.Poke(poke.address(), place, poke.oldBytes(), poke.newBytes());
                })
                .toList();
    }

    @GuestTest
    void readsPerfsPokesWithTheSymbolsAndCodeOfItsDirectory(Guest guest) throws IOException {
        Captures captures = capture(guest);

        List<Map<String, Object>> pokes =
                Ktrail.run("decode", captures.perf(), "--format", "json").ok().json("text_poke");
        List<Map<String, Object>> hooks = Ktrail.json("hooks", captures.perf());
        String code = Ktrail.run("disasm", captures.perf(), "vfs_rmdir").ok().stdout();

        assertThat(pokes.stream().map(PerfScript.Poke::of).toList())
                .isNotEmpty()
                .isEqualTo(perfsPokes(captures));
        assertThat(captures.enabledFunctions()).content().containsPattern("vfs_rmdir \\(1\\).*function_trace_call");
        assertThat(hooks)
                .filteredOn(hook -> "vfs_rmdir".equals(hook.get("function")))
                .extracting("mechanism", "callback", "by.comm", "evidence")
                .containsExactly(tuple("ftrace", "function_trace_call", "sh", "observed"));
        assertThat(code).contains("<ftrace_trampoline>", "push");
    }

    @GuestTest
    void perfReadsItsOwnPokesAndTheProbesHitsFromAnExport(Guest guest) throws IOException {
        Captures captures = capture(guest);
        Path export = Scratch.directory("interop").resolve("export");

        Ktrail.run("export", captures.ktrail(), "--to", "perf", "--with-symbols", "-o", export)
                .ok();

        assertThat(PerfScript.pokes(export))
                .containsSubsequence(perfsPokes(captures))
                .extracting("place")
                .contains("ftrace_trampoline+0x0", "vfs_rmdir+0x4");
        assertThat(PerfScript.lines(export, "-G", "-F", "comm,event,ip,sym"))
                .anyMatch(line -> line.matches("mkdir kprobe:vfs_mkdir: \\w+ vfs_mkdir"));
        assertThat(Command.of("perf", "report", "-i", export, "--stdio")
                        .run()
                        .ok()
                        .stdout())
                .contains("[k] do_mkdirat");
    }
}
