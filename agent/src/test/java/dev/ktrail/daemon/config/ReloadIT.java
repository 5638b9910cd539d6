package dev.ktrail.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ReloadIT {
    private static final String BASE = "store: rec\nlisten: 127.0.0.1:0\nmax_rate: 0\n";

    private final Path program = Programs.compileC("ops/calls.c");
    private final String first = "uprobe:" + program + ":first";
    private final String second = "uprobe:" + program + ":second";

    @TempDir
    private Path folder;

    @Test
    void anUnchangedProbeMissesNothingWhileOthersComeAndGo() throws IOException {
        String nap = "uprobe:" + program + ":nap";
        String steady = BASE + "probes:\n- " + nap + "(n:s64)\n";
        write("\ufeff" + steady.replace("\n", "\r\n"));
        try (Running recorder = start();
                Running workload = Command.of(program, "nap", 1_000_000).start()) {
            int port = Scrape.port(recorder);
            assertThat(reload(recorder, steady + "- " + first)).isEqualTo("ktrail: reloaded " + file());
            call("first", 3);

            reload(recorder, steady + "- {probe: '" + first + "', paused: true}\n- " + second);
            call("first", 10);
            call("second", 5);
            assertThat(Scrape.await(port, hits(second), 5).series())
                    .containsEntry("ktrail_probe_paused{probe=\"" + first + "\"}", 1.0)
                    .containsEntry("ktrail_probe_attached{probe=\"" + first + "\"}", 1.0);

            reload(recorder, steady + "- " + first);
            call("first", 4);
            call("second", 20);
            assertThat(Scrape.await(port, hits(first), 7).text()).doesNotContain(second);
            double before = Scrape.metrics(port).series().get(hits(nap));
            Await.until("more hits", () -> Scrape.metrics(port).series().get(hits(nap)) > before);
            workload.stop();
            recorder.stop().ok();
        }

        Result decoded =
                Ktrail.run("decode", folder.resolve("rec"), "--format", "json").ok();
        Map<Object, List<Map<String, Object>>> samples =
                decoded.json("sample").stream().collect(Collectors.groupingBy(sample -> sample.get("probe")));
        assertThat(samples.get(first)).hasSize(7);
        assertThat(samples.get(second)).hasSize(5);
        List<Map<String, Object>> naps = samples.get(nap);
        assertThat(Json.map(naps.getLast().get("args"))).containsEntry("n", naps.size() - 1L);
        assertThat(decoded.json("gap"))
                .isNotEmpty()
                .allSatisfy(
                        gap -> assertThat(gap).containsEntry("reason", "paused").containsEntry("probe", first));
    }

    @Test
    void aBadFileKeepsTheRunningConfiguration() throws IOException {
        String good = BASE + "probes:\n- " + first + "\n";
        write(good);
        try (Running recorder = start()) {
            int port = Scrape.port(recorder);
            String refused = "ktrail: reload failed, so the running configuration stays: ";
            assertThat(reload(recorder, BASE + "prbes: []"))
                    .startsWith(refused + file() + ":4: unknown key 'prbes'; the nearest valid key is 'probes'");
            assertThat(reload(recorder, "")).startsWith(refused + file() + " is empty");
            assertThat(reload(recorder, BASE + "probes:\n- " + second + "\n- " + first + "_gone"))
                    .startsWith(refused + "cannot attach " + first + "_gone");
            call("second", 2);
            call("first", 3);
            Scrape scrape = Scrape.await(port, hits(first), 3);
            assertThat(scrape.series()).containsEntry("ktrail_config_last_reload_successful", 0.0);
            assertThat(scrape.text()).doesNotContain(second);

            assertThat(reload(recorder, good.replace("store: rec", "store: other") + "stacks: yes"))
                    .endsWith("but it takes a restart to change stacks, store.path");
            assertThat(Scrape.metrics(port).series())
                    .containsEntry("ktrail_config_last_reload_successful", 1.0)
                    .containsEntry("ktrail_config_restart_needed", 1.0);
            assertThat(reload(recorder, good)).isEqualTo("ktrail: reloaded " + file());
            assertThat(folder.resolve("other")).doesNotExist();
        }
    }

    @Test
    void flagsOverrideTheFileAtTheStartAndOnReload() throws IOException {
        write(BASE + "probes: ['" + first + "']");
        try (Running recorder = start("-o", folder.resolve("flagged"), "-e", second)) {
            int port = Scrape.port(recorder);
            assertThat(reload(recorder, BASE.replace("store: rec", "store: other") + "expected_hooks: []"))
                    .isEqualTo("ktrail: reloaded " + file());
            call("second", 1);
            assertThat(Scrape.await(port, hits(second), 1).text()).doesNotContain(first);

            String judged = "ktrail_unexpected_hooks_added_total";
            Await.until("the rules", () -> Scrape.metrics(port).series().containsKey(judged));
            reload(recorder, BASE);
            Await.until("their withdrawal", () -> !Scrape.metrics(port).series().containsKey(judged));
        }
        assertThat(folder.resolve("flagged")).isDirectory();
        assertThat(folder.resolve("rec")).doesNotExist();
    }

    @Test
    void aFileCannotAskForThePatchStormEvenWithTheFlag() throws IOException {
        write(BASE + "probes: ['ftrace:no_such_function']");
        assertThat(Ktrail.run("record", "--config", file(), "--allow-patch-storm")
                        .expect(2)
                        .stderr())
                .startsWith("ktrail: " + file() + ":4: ")
                .contains("cannot ask for ftrace:");
        assertThat(folder.resolve("rec")).doesNotExist();
    }

    private Running start(Object... flags) {
        return Ktrail.start("record", "--config", file(), flags).awaitRecording();
    }

    /** Returns the line with which the recorder answers. */
    private String reload(Running recorder, String text) throws IOException {
        int earlier = answers(recorder).size();
        write(text);
        recorder.signal("HUP");
        Await.until("an answer to SIGHUP", () -> answers(recorder).size() > earlier);
        return answers(recorder).get(earlier);
    }

    private static List<String> answers(Running recorder) {
        return recorder.stderr()
                .lines()
                .filter(line -> line.startsWith("ktrail: reload"))
                .toList();
    }

    private void call(String function, int times) {
        Command.of(program, function, times).run().ok();
    }

    private static String hits(String probe) {
        return "ktrail_probe_hits_total{probe=\"" + probe + "\"}";
    }

    private void write(String text) throws IOException {
        Files.writeString(file(), text);
    }

    private Path file() {
        return folder.resolve("ktrail.yaml");
    }
}
