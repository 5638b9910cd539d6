package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Transcript;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * examples/incident opens whole in every release, so never record it again. The values come from the script that ran in
 * the guest, incident/host.sh.
 */
class ExamplesIT {
    private static final Path EXAMPLES = Ktrail.root().resolve("examples");
    private static final Path RECORDING = EXAMPLES.resolve("incident");

    @Test
    void tellsTheAgentsFromTheCulprit() {
        List<Map<String, Object>> events = Ktrail.json("timeline", RECORDING);

        assertThat(events)
                .filteredOn(event -> event.get("type").equals("hook_added"))
                .map(event -> tuple(
                        event.get("mechanism"),
                        event.get("function"),
                        Json.map(event.get("by")).get("unit"),
                        event.get("unexpected")))
                .contains(
                        tuple("bpf", "vfs_unlink", "vfsstat.service", false),
                        tuple("kprobe", "vfs_unlink", "nightly-debug.service", true),
                        tuple("kprobe", "version_proc_show", "nightly-debug.service", true));
        assertThat(events).extracting("type").doesNotContain("gap", "text_mismatch");
        assertThat(events)
                .filteredOn(event -> event.get("type").equals("module_loaded"))
                .extracting("module", "unexpected")
                .containsExactly(tuple("dummy", false));
    }

    @Test
    @Tag("slow")
    void theWorkedIncidentShowsWhatItsCommandsPrint() throws IOException {
        List<Transcript> reading = Transcript.of("docs/incident.md").stream()
                .filter(shown ->
                        shown.command().startsWith("ktrail") && !shown.output().isEmpty())
                .toList();

        assertThat(reading)
                .hasSize(4)
                .allSatisfy(shown -> assertThat(type(shown.command(), EXAMPLES)).matches(shown.pattern()));
    }

    @Test
    @Tag("slow")
    void soDoesTheReadme() throws IOException {
        assertThat(Transcript.of("README.md"))
                .isNotEmpty()
                .allSatisfy(shown -> assertThat(type(shown.command().replace("./ktrail", "ktrail"), Ktrail.root()))
                        .matches(shown.pattern()));
    }

    private static String type(String command, Path folder) {
        return Command.shell("PATH=$1/bin:$PATH; " + command, Ktrail.dist())
                .env("TZ", "UTC")
                .in(folder)
                .run()
                .ok()
                .stdout();
    }
}
