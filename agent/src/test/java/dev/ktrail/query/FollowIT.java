package dev.ktrail.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.journal.JournalSettings;
import dev.ktrail.ship.BpfLoads;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Slow, since it waits out a recorder's silence. */
@Tag("slow")
class FollowIT {
    @TempDir
    Path folder;

    @Test
    void followingADeathAndARestartPrintsWhatTheFinishedRecordingSays() {
        Path rec = folder.resolve("rec");
        JournalSettings settings = JournalSettings.of(rec);
        new BpfLoads(settings, "host", "boot-1", 1).load(3).flipAndFallSilent().die();
        try (Running follower = Ktrail.start("timeline", rec, "--follow", "--format", "json")) {
            Await.until("the last event shows", () -> follower.stdout().contains("\"type\":\"switch\""));
            try (BpfLoads restarted = new BpfLoads(settings, "host", "boot-2", 4)) {
                restarted.load(3);
            }
            String whole = Ktrail.run("timeline", rec, "--format", "json").ok().stdout();
            String last = whole.lines().toList().getLast();
            Await.until("the second run shows", () -> follower.stdout().endsWith(last + "\n"));

            assertThat(follower.stdout()).isEqualTo(whole).contains("boot-2");
        }
    }
}
