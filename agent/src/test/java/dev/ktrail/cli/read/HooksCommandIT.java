package dev.ktrail.cli.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules and filters on a capture of real agents. What is expected is what agents.sh started. */
@Tag("slow")
class HooksCommandIT {
    private static final Capture AGENTS = Capture.of("agents-tables");
    private static final Path FOLDER = Scratch.directory("hooks");
    private static final Path REC = FOLDER.resolve("rec");

    @BeforeAll
    static void store() {
        Capture.store(AGENTS.batches(), JournalSettings.of(REC));
    }

    @Test
    void draftedRulesPassTheirHostAndNoLaterStranger() throws IOException {
        String beforeAnyAgent = hooks("start", "--as-rules").ok().stdout();
        assertThat(judge("peak", beforeAnyAgent).expect(3).lines())
                .filteredOn(line -> line.matches("\\S+ +(tracepoint|uprobe) .*"))
                .hasSize(8)
                .allMatch(line -> line.endsWith("UNEXPECTED"));

        String rules = hooks("vfsstat", "--as-rules").ok().stdout();
        assertThat(judge("vfsstat", rules).ok().stderr()).isEmpty();
        assertThat(judge("bpftrace", rules).expect(3).lines())
                .filteredOn(line -> line.startsWith("vfs_read "))
                .satisfiesExactly(
                        agent -> assertThat(agent).contains("vfsstat").doesNotContain("UNEXPECTED"),
                        stranger -> assertThat(stranger).contains("bpftrace").endsWith("UNEXPECTED"));
    }

    @Test
    void rulesDoNotPassWhereNothingWasSeen() throws IOException {
        Path config = Files.writeString(FOLDER.resolve("none.yaml"), "expected_hooks: []");
        assertThat(Ktrail.run("hooks", REC, "--at", "2001-01-01", "--config", config)
                        .expect(1)
                        .stderr())
                .contains("not all could be judged");

        // Its recorder did not look for the files of Debian's modules.
        assertThat(judge("start", "expected_modules: [{signer: Debian*}]")
                        .expect(1)
                        .stderr())
                .contains("the signer or taint of 9p");
    }

    @Test
    void mechanismsThatNoRuleNamesAreSaidToPass() throws IOException {
        assertThat(judge("peak", "expected_hooks: [{function: '*'}]").ok().stderr())
                .contains("tracepoint are not judged", "uprobe are not judged");
    }

    @Test
    void aRequiredModuleMayBeSpeltAsItsFileIs() throws IOException {
        String rules = "expected_hooks: [{function: '*'}, {owner: kt-kprobe, required: true}]";
        judge("modules", rules).ok();
        assertThat(judge("start", rules).expect(3).stdout()).contains("{owner: kt_kprobe, required: true}  MISSING");
    }

    @ParameterizedTest
    @CsvSource({
        "--comm,    vfsstat-*,                    8",
        "--exe,     bpftrace,                     2",
        "--exe,     /run/agents/usr/bin/bpftrace, 2",
        "--cgroup,  vfsstat.service,              8",
        "--cgroup,  /sys/fs/cgroup/system.slice/, 8",
        "--cgroup,  */docker-*,                   2",
        "--program, left_behind,                  1",
        "--owner,   kt-kprobe,                    1"
    })
    void aFilterTakesANameAsPeopleKnowIt(String option, String name, int hooks) {
        assertThat(hooks("peak", option, name, "--format", "json").ok().json("hook"))
                .hasSize(hooks);
    }

    @Test
    void theTimelineFindsATracepointByItsName() {
        assertThat(Ktrail.run("timeline", REC, "--function", "sched_process_exit", "--format", "json")
                        .ok()
                        .json())
                .filteredOn(event -> "added".equals(event.get("user_change")))
                .extracting("mechanism")
                .containsExactly("tracepoint", "tracepoint", "tracepoint");
    }

    private static Result judge(String step, String rules) throws IOException {
        return hooks(step, "--config", Files.writeString(FOLDER.resolve("rules.yaml"), rules));
    }

    private static Result hooks(String step, Object... options) {
        return Ktrail.run("hooks", REC, "--at", AGENTS.step(step).time(), options);
    }
}
