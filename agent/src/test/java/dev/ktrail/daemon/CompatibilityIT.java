package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * A recording of format 1 opens whole in every release. Never record it again: a new format adds its own. The values
 * come from the script that ran in the guest (compatibility/actions.sh) and from perf, which listened beside ktrail.
 */
class CompatibilityIT {
    private static final Path RECORDING = Ktrail.root().resolve("examples/format-1");

    @Test
    void holdsEveryPokeAndKsymbolThatPerfSaw() {
        List<String> perf = PerfScript.read(Programs.resource("compatibility/perf.data")).stream()
                .map(PerfScript.Change::what)
                .toList();

        assertThat(perf).hasSizeGreaterThan(20);
        assertThat(PerfScript.ofDecoded(Ktrail.json("decode", RECORDING)))
                .map(PerfScript.Change::what)
                .containsSubsequence(perf);
    }

    @Test
    void holdsTheThreeCallsOfMkdir() {
        assertThat(Ktrail.json("decode", RECORDING))
                .filteredOn(line -> "kretprobe:do_mkdirat".equals(line.get("probe")))
                .filteredOn(line -> "mkdir".equals(line.get("comm")))
                .map(line -> Json.map(line.get("args")).get("dfd") + " " + line.get("retval"))
                .endsWith("-100 0", "-100 0", "-100 -17");
    }

    @Test
    void tellsEachHookAndWhoMadeIt() {
        assertThat(Ktrail.json("timeline", RECORDING))
                .filteredOn(event -> event.get("type").equals("hook_added"))
                .map(CompatibilityIT::hook)
                .containsSubsequence(
                        "ftrace vfs_rmdir bash", "kprobe vfs_mkdir sh", "livepatch version_proc_show insmod");
    }

    /** Two probes on each of two CPUs; the kernel reported a poke for the first alone. */
    @Test
    void allAttachmentsOfTheRecordersProbesAreItsOwn() {
        assertThat(Ktrail.json("hooks", RECORDING, "--function", "do_mkdirat", "--at", "2026-12-25T07:25:00Z"))
                .filteredOn(line -> line.get("type").equals("hook"))
                .flatMap(hook -> Json.maps(hook.get("users")))
                .map(user -> Json.map(user.get("by")).get("own"))
                .containsExactly(true, true, true, true);
    }

    @Test
    void codeAskedForAfterTheEndComesWithAGap() {
        assertThat(Ktrail.json("disasm", RECORDING, "vfs_rmdir", "--at", "2100-01-01")
                        .getLast())
                .containsEntry("reason", "not_running")
                .containsEntry("to", null);
    }

    @Test
    void readsWithoutRootFromAReadOnlyCopy() {
        Path folder = Scratch.directory("compatibility");
        Command.shell("cp -rL \"$1\" dist; cp -r \"$2\" rec; chmod -R a=rX rec", Ktrail.dist(), RECORDING)
                .in(folder)
                .run()
                .ok();
        Map<String, Object> info = Command.shell(
                        "exec setpriv --reuid 65534 --regid 65534 --clear-groups dist/bin/ktrail info rec --format json")
                .in(folder)
                .run()
                .ok()
                .json()
                .getFirst();

        assertThat(info)
                .containsEntry("host", "guest")
                .containsEntry("lost", 0L)
                .containsEntry("damaged_batches", 0L);
    }

    private static String hook(Map<String, Object> event) {
        return event.get("mechanism") + " " + event.get("function") + " "
                + Json.map(event.get("by")).get("comm");
    }
}
