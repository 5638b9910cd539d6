package dev.ktrail.ship;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the queries of docs/fleet.md as they stand there. One without an answer here fails the test. */
@Tag("server")
class FleetPageIT {
    private static final long SECOND = 1_000_000_000;

    private static final String TIME = "\\d{4}-\\S+Z\t";

    private final Path folder = Scratch.directory("fleet");

    @Test
    void eachPromQlQueryFindsItsHosts() throws IOException {
        String page = page();
        String table = page.substring(page.indexOf("| Which hosts… | PromQL |")).split("\n\n")[0];
        Map<String, String> queries = pairs("(?m)^\\| (.+\\?) \\| `(.+)` \\|$", table);
        assertThat(queries).hasSize((int) table.lines().count() - 2);

        String cases = Files.readString(Programs.resource("fleet/queries.test.yaml"));
        for (Map.Entry<String, String> query : queries.entrySet()) {
            assertThat(cases).contains("expr: " + query.getKey());
            cases = cases.replace("expr: " + query.getKey(), "expr: '" + query.getValue() + "'");
        }
        Command.of("promtool", "test", "rules", Files.writeString(folder.resolve("cases.yaml"), cases))
                .run()
                .ok();
    }

    @Test
    void theMetricsOnThePageAreThoseThatTheProgramServes() throws IOException {
        String source = Command.shell("grep -rhoE '\"ktrail_[a-z_]+\"' agent/src/main/java")
                .in(Ktrail.root())
                .run()
                .ok()
                .stdout();
        assertThat(Pattern.compile("ktrail_\\w+").matcher(page()).results().map(name -> '"' + name.group() + '"'))
                .isNotEmpty()
                .allMatch(source::contains);
    }

    @Test
    void eachJqProgramGivesItsAnswer() throws IOException {
        ship("patched", Ktrail.root().resolve("examples/format-1"));
        ship("brief", kernel().hook(0, 2 * SECOND).unhook(0, 30 * SECOND));
        HookedKernel traced = kernel();
        for (int function = 0; function < 1000; function++) {
            traced.hook(function, 2 * SECOND + function);
        }
        ship("traced", traced);
        ship(
                "lossy",
                kernel().fact(
                                2 * SECOND,
                                new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 0, null, 3L, SECOND, 2 * SECOND)));
        assertThat(Files.readString(folder.resolve("fleet.json"))).contains("\"part\":2");

        String page = page();
        Map<String, String> programs = pairs("(?ms)^# ([^\n]+\\?)\n(jq .+? fleet\\.json)$", page);
        assertThat(programs).hasSize(page.split("\\bjq -").length - 1);
        Map<String, List<String>> answers = Map.of(
                "What needs attention?",
                List.of(TIME + "lossy\t! gap  ring_full, 3 records lost, .*"),
                "Which hosts have a hook on this function, by their latest inventory?",
                List.of("patched", "traced"),
                "Who ever hooked it, where and when?",
                List.of(TIME + "patched\tinsmod\t.*", TIME + "brief\ttracer\t/opt/tracer"),
                "Which storms may have hooked it too?",
                List.of(TIME + "traced\ttracer\t1000"));
        assertThat(programs).containsOnlyKeys(answers.keySet());
        programs.forEach((question, program) -> assertLinesMatch(
                answers.get(question),
                Command.shell(program).in(folder).run().ok().lines(),
                question));
    }

    private static HookedKernel kernel() {
        return new HookedKernel(1000, index -> index == 0 ? "version_proc_show" : "f" + index)
                .inventoried()
                .by("tracer", "/opt/tracer");
    }

    private void ship(String host, HookedKernel kernel) {
        Path rec = folder.resolve(host);
        try (JournalWriter journal = JournalWriter.open(JournalSettings.of(rec))) {
            kernel.until(90 * SECOND).forEach(journal::accept);
        }
        ship(host, rec);
    }

    private void ship(String host, Path rec) {
        Ktrail.command("ship", rec, "--once", "--host", host, "--to", "file:fleet.json", "--state", host + ".state")
                .in(folder)
                .run()
                .ok();
    }

    private static Map<String, String> pairs(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .collect(Collectors.toMap(pair -> pair.group(1), pair -> pair.group(2)));
    }

    private static String page() throws IOException {
        return Files.readString(Ktrail.root().resolve("docs/fleet.md"));
    }
}
