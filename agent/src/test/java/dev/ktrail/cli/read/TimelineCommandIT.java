package dev.ktrail.cli.read;

import static dev.ktrail.model.hooks.MadeUpKernel.address;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The options of {@code timeline} and {@code hooks}, on a made-up recording that starts at 2026-03-01T00:00:00Z. */
class TimelineCommandIT {
    private final Path rec = Scratch.directory("timeline").resolve("rec");
    private final MadeUpKernel kernel = new MadeUpKernel().lists("", "");

    TimelineCommandIT() {
        kernel.after(1000).poke(address("vfs_read") + 5, "41", "cc").after(1000);
        kernel.fact(new Gap(Gap.Reason.CPU_OFFLINE, null, 1, null, null, kernel.nowNs(), null));
        kernel.after(3000).as(200, "perf").poke(address("vfs_write") + 5, "41", "cc");
        kernel.fact(new RunEnded("test"));
    }

    @Test
    void aRangeShowsItsEventsAndTheGapThatOpenedBeforeIt() {
        Capture.store(kernel.batches(), JournalSettings.of(rec));
        assertThat(Ktrail.json("timeline", rec, "--since", "2026-03-01T00:00:04Z", "--raw"))
                .extracting("type")
                .containsExactly("gap", "text_poke", "hook_added");
        assertThat(Ktrail.json("timeline", rec, "--until", "2026-03-01T00:00:01.5Z"))
                .extracting("function")
                .containsExactly("vfs_read");
    }

    @Test
    void hooksAreFilteredAndQualifiedByAnOpenGap() {
        Capture.store(kernel.batches(), JournalSettings.of(rec));
        assertThat(Ktrail.run("hooks", rec, "--pid", "200").ok().lines())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("FUNCTION"),
                        line -> assertThat(line).startsWith("vfs_write+0x5").contains("perf[200]"),
                        line -> assertThat(line).startsWith("gap: cpu_offline"));
    }

    @Test
    void followingShowsTheLastChangeOfARunThatHasEnded() {
        Capture.store(kernel.batches(), JournalSettings.of(rec));
        try (Running follower = Ktrail.start("timeline", rec, "--follow")) {
            follower.awaitStdout("+ kprobe  vfs_write+0x5  by perf[200]");
            assertThat(follower.stdout())
                    .isEqualTo(Ktrail.run("timeline", rec).ok().stdout());
        }
    }

    @Test
    void wrongUsageNamesTheRemedy() {
        assertThat(Ktrail.run("hooks", "--at", "-5m").expect(2).stderr()).contains("--at needs a recording");
        assertThat(Ktrail.run("timeline", rec, "--mechanism", "fentry")
                        .expect(2)
                        .stderr())
                .contains("write ftrace, kprobe, bpf, livepatch, tracepoint or uprobe");
    }
}
