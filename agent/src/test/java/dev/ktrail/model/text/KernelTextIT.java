package dev.ktrail.model.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.CutRecording;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.Replays;
import dev.ktrail.model.text.TextMismatch.Cause;
import dev.ktrail.output.text.MismatchOutput;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;

/** Text rebuilt from a real kernel's pokes, against that kernel's memory. {@code -Dktrail.seed} varies the actions. */
@Kernels(value = Kernel.V6_12, portable = true)
class KernelTextIT {
    private static final Pattern OBJDUMP_LINE = Pattern.compile("(?m)^(\\w{16}):\\t([0-9a-f ]+)\\t(.*)$");

    @GuestTest
    void pokesAloneRebuildTheText(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        Played unscanned = playUntil(scenario, scenario.patched, false);
        assertEqualsKcore(unscanned, scenario, scenario.patched);
        assertThat(Objects.requireNonNull(unscanned.text().image())
                        .region()
                        .written()
                        .count())
                .as("bytes kept once the tracer is off")
                .isBetween(1, 5000);
        Played scanned = playUntil(scenario, scenario.patched, true);
        assertThat(scanned.told()).isEmpty();
        assertThat(scanned.context().gaps().all()).isEmpty();
    }

    @GuestTest
    void hotplugLeavesNoUnexplainedByte(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        Played played = playUntil(scenario, scenario.settled, true);
        assertEqualsKcore(played, scenario, scenario.settled);
        assertThat(played.mismatches()).extracting(TextMismatch::cause).doesNotContain(Cause.UNEXPLAINED);
        assertThat(played.mismatches().stream().anyMatch(mismatch -> mismatch.cause() == Cause.KNOWN_SILENT))
                .as("lock prefixes, on a kernel that patches them")
                .isEqualTo(scenario.symbols.containsKey("alternatives_enable_smp"));
        assertThat(played.text().unexplainedBytes()).hasValue(0);
    }

    @GuestTest
    void findsOnePaddingByteChangedBehindTheKernelsBack(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        assertThat(Played.of(Journal.open(scenario.recording), _ -> true).mismatches())
                .filteredOn(mismatch -> mismatch.cause() == Cause.UNEXPLAINED)
                .extracting(TextMismatch::address, mismatch -> HexFormat.of().formatHex(mismatch.newBytes()))
                .containsExactly(tuple(scenario.padding, "f4"));
    }

    @GuestTest
    void withoutTheRecordsOfKprobesItSaysSoAndRaisesNoAlarm(Kernel kernel) throws Exception {
        List<Batch> whole = Replays.read(Journal.open(TextScenario.on(kernel).recording), TimeRange.ALL);
        List<Feature> findings = new ArrayList<>();
        assertThat(Played.withHooks(whole, findings::add).text().unexplainedBytes())
                .hasValue(1);
        assertThat(findings).isEmpty();

        Played partial = Played.withHooks(Replays.withoutKprobeRecords(whole), findings::add);
        assertThat(partial.mismatches())
                .extracting(TextMismatch::cause)
                .contains(Cause.UNREPORTED)
                .doesNotContain(Cause.UNEXPLAINED);
        assertThat(partial.text().unexplainedBytes()).isEmpty();
        assertThat(findings).containsExactly(Feature.NO_KPROBE_POKES);
    }

    @GuestTest
    @Kernels(Kernel.V6_12)
    @Tag("extended")
    void verifyReportsThatByteAndNoOther(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        assertThat(scenario.sequel().verify().expect(3).json("text_mismatch"))
                .filteredOn("cause", "unexplained")
                .extracting("address", "new")
                .containsExactly(tuple("0x" + Long.toHexString(scenario.padding), "f4"));
    }

    @GuestTest
    @Kernels(Kernel.V6_12)
    @Tag("extended")
    void aRestartFindsWhatChangedMeanwhileAndKeepsTheAlarm(Kernel kernel) throws Exception {
        Played played = Played.of(Journal.open(TextScenario.on(kernel).sequel().restarted()), _ -> true);
        assertThat(played.mismatches())
                .filteredOn(mismatch ->
                        mismatch.at().monoNs() > played.context().run().monoNs())
                .allMatch(mismatch -> mismatch.cause() == Cause.DURING_GAP)
                .anyMatch(mismatch -> MismatchOutput.describe(mismatch).startsWith("vfs_getattr+0x"));
        assertThat(played.text().unexplainedBytes()).hasValue(1);
    }

    @GuestTest
    void namesThePokesOfAModuleThatIsStillLoading(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        List<Map<String, Object>> pokes = Ktrail.run("decode", scenario.recording, "--format", "json")
                .ok()
                .json("text_poke");
        // A module's init code is gone before its symbols can be read.
        assertThat(pokes)
                .filteredOn(poke -> poke.get("symbol") == null)
                .extracting(poke -> poke.get("comm"))
                .isSubsetOf("modprobe", "insmod");
        assertThat(pokes).filteredOn("comm", "modprobe").extracting("symbol").contains("dummy_xmit");
    }

    /** Kallsyms goes on listing it, and the next module's init code may take its place. */
    @GuestTest
    void namesNothingAfterALivepatchsFreedInitCode(Kernel kernel) throws Exception {
        assertThat(Ktrail.run("decode", TextScenario.on(kernel).recording, "--comm", "modprobe", "--format", "json")
                        .ok()
                        .json("text_poke"))
                .extracting("module")
                .contains("dummy")
                .doesNotContain("kt_patch");
    }

    @GuestTest
    void disassemblesAsObjdumpDoes(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        List<Map<String, Object>> function = disasm(scenario, "vfs_rename");
        assertThat(function).hasSizeGreaterThan(200);
        assertAsObjdump(function, scenario.patched.file(), scenario.address("_stext"));

        List<Map<String, Object>> trampoline =
                disasm(scenario, "0x" + Long.toHexString(scenario.trampolineAddress + 9));
        assertThat(trampoline)
                .filteredOn(line -> line.get("target") != null)
                .extracting(line -> Json.map(line.get("target")).get("symbol"))
                .containsSubsequence(
                        kernel.isAtLeast("5.11") ? "kprobe_ftrace_handler" : "ftrace_ops_assist_func",
                        "kprobe_ftrace_ops");
        // It ends with a return padded to five bytes and a pointer, which objdump takes for code.
        assertAsObjdump(trampoline.subList(0, trampoline.size() - 5), scenario.trampoline, scenario.trampolineAddress);
    }

    @GuestTest
    void disasmShowsAHookOnlyWhileItIsThere(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        assertThat(Ktrail.run("disasm", scenario.recording, "vfs_readv", "--at", scenario.traced)
                        .ok()
                        .lines())
                .filteredOn(line -> line.startsWith("*"))
                .singleElement()
                .asString()
                .contains("call", "<ftrace_trampoline>");
        assertThat(Ktrail.run("disasm", scenario.recording, "vfs_readv", "--at", scenario.untraced)
                        .ok()
                        .lines())
                .noneMatch(line -> line.startsWith("*"));
    }

    @GuestTest
    @Kernels(Kernel.V6_12)
    @Tag("extended")
    void recordsPokesWithoutKcoreAddressesOrTracefs(Kernel kernel) throws Exception {
        TextScenario scenario = TextScenario.on(kernel);
        assertThat(scenario.sequel().blindRun().stderr())
                .contains("CAP_SYS_RAWIO", "CAP_SYSLOG", "mount -t tracefs", "mount -t debugfs");
        Played played = Played.of(Journal.open(scenario.sequel().blindRecording()), _ -> true);
        assertThat(played.told()).isEmpty();
        assertThat(played.text().unexplainedBytes()).isEmpty();
        assertThat(Ktrail.run(
                                "disasm",
                                scenario.sequel().blindRecording(),
                                "0x" + Long.toHexString(scenario.address("vfs_getattr")))
                        .ok()
                        .stdout())
                .contains("(no symbol)", "(unknown)")
                .containsPattern("int3|jmp");
        assertThat(Ktrail.run("disasm", scenario.sequel().blindRecording(), "vfs_getattr")
                        .expect(1)
                        .stderr())
                .contains("hid its addresses");
    }

    private static Played playUntil(TextScenario scenario, TextScenario.Dump dump, boolean withScans) {
        return Played.of(
                new CutRecording(Journal.open(scenario.recording), dump.wallNs()),
                fact -> withScans || !(fact instanceof TextScan));
    }

    private static void assertEqualsKcore(Played played, TextScenario scenario, TextScenario.Dump dump)
            throws IOException {
        byte[] kcore = Files.readAllBytes(dump.file());
        List<String> wrong = new ArrayList<>();
        for (int offset = 0; offset < kcore.length; offset += 1 << 20) {
            long address = scenario.address("_stext") + offset;
            byte[] live = Arrays.copyOfRange(kcore, offset, Math.min(kcore.length, offset + (1 << 20)));
            byte[] rebuilt = Objects.requireNonNull(played.text().read(address, live.length));
            int at = Arrays.mismatch(live, rebuilt);
            if (at >= 0) {
                wrong.add(String.valueOf(played.context().kernelSymbols().resolve(address + at)));
            }
        }
        assertThat(wrong)
                .as("with seed %d, differences from kcore", TextScenario.SEED)
                .isEmpty();
    }

    private static List<Map<String, Object>> disasm(TextScenario scenario, String subject) {
        return Ktrail.run("disasm", scenario.recording, subject, "--at", scenario.patched.time(), "--format", "json")
                .ok()
                .json("instruction");
    }

    /** The two spell operands differently, so this compares boundaries, bytes and targets. */
    private static void assertAsObjdump(List<Map<String, Object>> lines, Path memory, long origin) {
        long end = Long.parseUnsignedLong(
                        String.valueOf(lines.getLast().get("address")).substring(2), 16)
                + String.valueOf(lines.getLast().get("bytes")).length() / 2;
        String listing = Command.of(
                        "objdump",
                        "-Dz",
                        "-bbinary",
                        "-mi386:x86-64",
                        "--insn-width=15",
                        memory,
                        "--adjust-vma=0x" + Long.toHexString(origin),
                        "--start-address=" + lines.getFirst().get("address"),
                        "--stop-address=0x" + Long.toHexString(end))
                .run()
                .ok()
                .stdout();
        List<String> expected = OBJDUMP_LINE
                .matcher(listing)
                .results()
                .map(line -> {
                    Matcher target =
                            Pattern.compile("(?:^(?:j\\w+|call) +|# )(0x\\w+)$").matcher(line.group(3));
                    return "0x" + line.group(1) + " " + line.group(2).replace(" ", "") + " "
                            + (target.find() ? target.group(1) : null);
                })
                .toList();
        assertThat(lines)
                .map(line -> line.get("address") + " " + line.get("bytes") + " "
                        + (line.get("target") == null
                                ? null
                                : Json.map(line.get("target")).get("address")))
                .isEqualTo(expected);
    }
}
