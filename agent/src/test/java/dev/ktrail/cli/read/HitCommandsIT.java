package dev.ktrail.cli.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The filters of {@code decode} and {@code stats}, and the counts of {@code stats}, on 10 rounds of ops/shoppers.c. */
@Tag("slow")
class HitCommandsIT {
    private static final Path REC = Scratch.directory("shoppers").resolve("rec");

    private static Result recorded;

    @BeforeAll
    static void record() {
        Path program = Programs.compileC("ops/shoppers.c");
        Object[] probes = {
            "-e", "uprobe:" + program + ":buy(item:s32,label:str)",
            "-e", "uretprobe:" + program + ":buy(retval:s32)",
            "-e", "uprobe:" + program + ":*ning"
        };
        recorded = Ktrail.run("record", "-o", REC, "--stacks", "--print", "--format", "json", probes, "--", program, 10)
                .ok();
    }

    private static String pid(String name) {
        return recorded.lines().stream()
                .filter(line -> line.startsWith(name))
                .findFirst()
                .orElseThrow()
                .substring(name.length() + 1);
    }

    @Test
    void whatWasPrintedBesideTheCommandIsWhatDecodePrints() {
        List<String> decoded = Ktrail.run("decode", REC, "--format", "json", "--probe", "*")
                .ok()
                .lines();

        assertThat(decoded).hasSize(3 * 60);
        assertThat(recorded.stderr().lines().filter(line -> line.startsWith("{\"type\":\"sample\"")))
                .containsExactlyElementsOf(decoded);
        assertThat(recorded.lines()).hasSize(2);
    }

    @Test
    void decodePicksByProcessAndProbeAndStillPairs() {
        assertThat(Ktrail.json("decode", REC, "--pid", pid("bob"), "--probe", "uretprobe:*"))
                .hasSize(20)
                .allSatisfy(hit -> {
                    assertThat(hit).containsEntry("comm", "bob").containsEntry("retval", -2L);
                    assertThat(Json.map(hit.get("args"))).containsEntry("label", "milk");
                });
        assertThat(Ktrail.json("decode", REC, "--comm", "al*", "--comm", "carol").stream()
                        .collect(Collectors.groupingBy(
                                line -> line.getOrDefault("function", line.get("type")), Collectors.counting())))
                .contains(entry("morning", 30L), entry("evening", 10L), entry("buy", 80L), entry("exit", 1L));
    }

    @Test
    void statsCountsByCallerArgumentAndResult() {
        List<Map<String, Object>> probes =
                Ktrail.json("stats", REC, "--probe", "buy", "--by", "item", "--by", "label", "--by", "retval");

        assertThat(probes).hasSize(2);
        Map<String, Object> entries = Json.map(probes.getFirst().get("by"));
        assertThat(counts(entries.get("item"), "value")).containsOnly(entry(1L, 30L), entry(2L, 30L));
        assertThat(counts(entries.get("label"), "value"))
                .containsOnly(entry("tea\033[2J\n\"", 30L), entry("milk", 30L));
        assertThat(Json.map(probes.getFirst().get("callers"))).containsEntry("inferred", true);
        Map<String, Object> returns = probes.getLast();
        assertThat(counts(Json.map(returns.get("by")).get("retval"), "value"))
                .containsOnly(entry(-1L, 30L), entry(-2L, 30L));
        assertThat(counts(returns.get("callers"), "symbol")).containsOnly(entry("morning", 30L), entry("evening", 30L));
        assertThat(Json.map(returns.get("callers"))).containsEntry("inferred", false);
    }

    @Test
    void textEscapesValuesAndTyposAreSaid() {
        Result result = Ktrail.run(
                        "stats", REC, "--comm", "alice", "--probe", "buy", "--probe", "mroning", "--by", "label",
                        "--by", "itme")
                .ok();

        assertThat(result.lines().stream().map(String::strip))
                .contains("30  \"tea\\u001b[2J\\u000a\\\"\"", "10  \"milk\"");
        assertThat(result.stdout()).containsPattern("30  morning \\[").doesNotContain("bob");
        assertThat(result.stderr())
                .containsPattern("--probe mroning matches no probe.* Did you mean morning\\?")
                .containsPattern("--by itme is no argument.* Did you mean item\\?")
                .hasLineCount(2);
    }

    /** In store.cc, one overload of put calls the other, three times. */
    @Test
    void textIsDemangledAndJsonHasBothNames(@TempDir Path folder) {
        Path store = Binaries.cxx();
        Path rec = folder.resolve("rec");
        String inner = "store::Shelf::put(int)";
        String outer = "store::Shelf::put(char const*)";
        Ktrail.run("record", "-o", rec, "--stacks", "-e", "uretprobe:" + store + ":_ZN5store5Shelf3putEi", "--", store)
                .ok();

        assertThat(Ktrail.json("decode", rec, "--probe", "store::Shelf::put"))
                .hasSize(3)
                .allSatisfy(hit -> {
                    assertThat(hit)
                            .contains(entry("function", "_ZN5store5Shelf3putEi"), entry("demangled", inner))
                            .contains(entry("caller", "_ZN5store5Shelf3putEPKc"), entry("caller_demangled", outer));
                    assertThat(Json.maps(hit.get("stack")).getFirst())
                            .contains(entry("symbol", "_ZN5store5Shelf3putEPKc"), entry("demangled", outer));
                });
        assertThat(Ktrail.run("decode", rec).ok().stdout()).contains("uretprobe " + inner, "\t" + outer);
        assertThat(Ktrail.run("stats", rec).ok().stdout()).contains(inner + ": callers", "3  " + outer);
        assertThat(Ktrail.run("export", rec, "--to", "folded", "-o", "-").ok().stdout())
                .endsWith(";main;" + outer + ";" + inner + " 3\n");
        Ktrail.run("report", rec, "-o", folder.resolve("page.html")).ok();
        assertThat(folder.resolve("page.html")).content().contains(inner, outer);
    }

    /**
     * A kretprobe may hide the caller from the kprobe beside it, which must then name none. Each CPU has a kretprobe of its
     * own, and one hides the caller from the other.
     */
    @GuestTest
    @Tag("extended")
    @Kernels(Kernel.V6_12)
    void aKprobesCallerIsInItsStack(Guest guest) {
        guest.sh("ktrail record -o callers.rec --stacks -e 'kprobe:vfs_rmdir()' -e 'kprobe:vfs_mkdir()'"
                + " -e kretprobe:vfs_mkdir -- sh -c 'taskset 1 mkdir c1; taskset 2 mkdir c2; rmdir c1 c2'");
        Map<Object, Map<Object, Object>> callers = Ktrail.json("stats", guest.fetch("callers.rec")).stream()
                .collect(Collectors.toMap(line -> line.get("probe"), line -> counts(line.get("callers"), "symbol")));

        assertThat(callers.get("kprobe:vfs_rmdir")).containsOnly(entry("do_rmdir", 2L));
        assertThat(callers.get("kretprobe:vfs_mkdir")).containsOnly(entry("do_mkdirat", 2L));
        assertThat(callers.get("kprobe:vfs_mkdir").keySet()).isSubsetOf("do_mkdirat", null);
    }

    private static Map<Object, Object> counts(Object breakdown, String key) {
        Map<Object, Object> counts = new HashMap<>();
        Json.maps(Json.map(breakdown).get("counts")).forEach(row -> counts.put(row.get(key), row.get("hits")));
        return counts;
    }
}
