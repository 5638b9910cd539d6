package dev.ktrail.probe.user;

import static dev.ktrail.probe.Samples.options;
import static dev.ktrail.symbols.Binaries.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.Samples;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Counts and names on this machine's kernel, for programs that know how often they call what. */
@Tag("slow")
class LanguagesIT {
    private final Path directory = Scratch.directory("languages");
    private final Map<String, Integer> calls = new LinkedHashMap<>();

    private void expect(String name, Path binary, Map<String, Integer> functions) {
        copy(binary, directory.resolve("bin/" + name));
        functions.forEach((function, count) -> calls.put("uprobe:bin/" + name + ":" + function, count));
    }

    private void expectOfEachLanguage() {
        expect(
                "store",
                Binaries.cxx(),
                Map.of(
                        "store::Shelf::put",
                        6,
                        "store::twice",
                        6,
                        "store::Shelf::Shelf",
                        6,
                        "store::Shelf::~Shelf",
                        6,
                        "\"store::Shelf::size() const\"",
                        3,
                        "weigh",
                        6));
        for (String mangling : List.of("legacy", "v0")) {
            expect(
                    mangling,
                    Binaries.rust(mangling),
                    Map.of(
                            "ledger::books::Account::credit",
                            3,
                            "ledger::books::Account::check",
                            3,
                            "ledger::books::double",
                            6));
        }
        Map<String, Integer> go = Map.of(
                "main.huge",
                5,
                "\"main.medium\"",
                5,
                "main.nest",
                1005,
                "main.sum",
                10,
                "main.same",
                10,
                "main.cold",
                5);
        expect("go", Binaries.growth(false), go);
        expect("go-stripped", Binaries.growth(false, "-ldflags=-s -w"), go);
        expect("mini", Binaries.withMiniDebugInfo(Binaries.app(), Binaries.app()), Map.of("twin", 2));
        expect(
                "starts",
                Programs.compileC("probes/starts.c"),
                Map.of("start_locked+3", 4, "start_padded", 4, "start_plain", 8));
        calls.put("uretprobe:bin/starts:leave_if", 2);
    }

    @Test
    void countsEachCallOnceAndNamesItWithTheProgramsGone() {
        expectOfEachLanguage();
        Ktrail.command(
                        "record",
                        "-o",
                        "rec",
                        "--stacks",
                        options(calls.keySet().toArray(String[]::new)),
                        "--",
                        "sh",
                        "-ec",
                        "for program in bin/*; do $program; done")
                .in(directory)
                .run()
                .ok();
        Command.of("rm", "-r", directory.resolve("bin")).run().ok();

        Path recording = directory.resolve("rec");
        Samples samples = Samples.decode(recording);
        calls.forEach(
                (probe, count) -> assertThat(samples.of(probe).size()).as(probe).isEqualTo(count));
        assertThat(samples.argument("uprobe:bin/go-stripped:main.huge", "arg0"))
                .containsExactly("0x0", "0x1", "0x2", "0x3", "0x4");
        assertThat(samples.values("uprobe:bin/store:store::Shelf::put", "function"))
                .containsOnly("_ZN5store5Shelf3putEi", "_ZN5store5Shelf3putEPKc");
        assertThat(frames(samples, "uprobe:bin/go-stripped:main.nest")).contains("main.nest", "runtime.goexit");
        assertThat(frames(samples, "uprobe:bin/mini:twin")).startsWith("twin");
        assertThat(frames(samples, "uprobe:bin/store:store::twice")).startsWith("_ZN5store5twiceIiEET_S1_");
        assertThat(Ktrail.run("decode", recording).ok().stdout())
                .contains(
                        "\tstore::Shelf::put(char const*) [",
                        "\t<ledger::books::Account as ledger::books::Audit>::check [",
                        "\tledger::books::double::<u8> [");
        assertThat(samples.values("uprobe:bin/store:store::Shelf::put", "demangled"))
                .containsOnly("store::Shelf::put(int)", "store::Shelf::put(char const*)");
        Ktrail.run("report", recording, "-o", directory.resolve("report.html")).ok();
        assertThat(directory.resolve("report.html"))
                .content()
                .contains("store::Shelf::put(int)")
                .doesNotContain("_ZN5store");
    }

    @Test
    void refusesAVectorInstructionOnlyWhereThisKernelDoes() {
        boolean taken = Command.of(Programs.compileC("probes/verdicts.c"), "c5f9efc0")
                .run()
                .ok()
                .stdout()
                .contains("taken");
        Path starts = Programs.compileC("probes/starts.c");
        ProbeResolver resolver = new ProbeResolver(ResolveOptions.DEFAULTS);
        Function<String, Throwable> refusal = function -> catchThrowable(
                () -> resolver.resolve(List.of(new ProbeRequest("uprobe:" + starts + ":" + function, null))));
        assertThat(refusal.apply("start_vex") == null).isEqualTo(taken);
        assertThat(refusal.apply("start_locked")).hasMessageContaining("lock-prefixed");
    }

    private static List<Object> frames(Samples samples, String probe) {
        return Json.maps(samples.of(probe).getFirst().get("stack")).stream()
                .map(frame -> frame.get("symbol"))
                .toList();
    }

    @Test
    void warnsOfAFileThatTheProcessDoesNotRun() throws IOException {
        Path other = copy(Binaries.app(), directory.resolve("other"));
        Path link = Files.createSymbolicLink(directory.resolve("link"), Binaries.app());
        try (Running app = Command.shell("mkfifo input; exec \"$1\" - <> input", Binaries.app())
                .in(directory)
                .start()) {
            app.awaitStdout("ready");
            ProbeResolver resolver = new ProbeResolver(new ResolveOptions((int) app.pid(), null, false, false));
            Function<Path, List<String>> warnings =
                    file -> resolver.resolve(List.of(new ProbeRequest("uprobe:" + file + ":hot", null)))
                            .getFirst()
                            .warnings();
            assertThat(warnings.apply(other)).anyMatch(warning -> warning.contains("has not mapped " + other));
            assertThat(warnings.apply(link)).noneMatch(warning -> warning.contains("has not mapped"));
        }
    }

    @Test
    void aStarStandsForEveryFileOfAProcess() {
        Path library = copy(Binaries.usdt("-shared", "-fPIC"), directory.resolve("libshop.so"));
        try (Running app = Command.shell(
                        "mkfifo input; LD_PRELOAD=\"$2\" exec \"$1\" - <> input", Binaries.app(), library)
                .in(directory)
                .start()) {
            app.awaitStdout("ready");
            assertThat(Ktrail.run("list", "--pid", app.pid(), "usdt:*").ok().lines())
                    .contains("usdt:" + library + ":shop:order", "usdt:" + library + ":shop:twice");
            assertThat(Ktrail.run("list", "--pid", app.pid(), "uprobe:*:hot_t*")
                            .ok()
                            .lines())
                    .containsExactly("uprobe:" + Binaries.app() + ":hot_too");
        }
    }
}
