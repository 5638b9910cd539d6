package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static dev.ktrail.daemon.Workloads.lost;
import static dev.ktrail.daemon.Workloads.only;
import static dev.ktrail.daemon.Workloads.samples;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real recorder under logrotate's copytruncate, on a small file system in a mount namespace of its own. */
@Tag("slow")
class TruncatedStoreIT {
    @TempDir
    Path disk;

    @Test
    void hitsReadPlusHitsInGapsAreHitsMade() {
        Path rec = disk.resolve("rec");
        String mount = "mount -t tmpfs -o size=64m none \"$0\" && exec \"$1\" say mounted await never";
        try (Running holder = Command.of("unshare", "--mount", "sh", "-c", mount, disk, hits())
                .start()) {
            holder.awaitStdout("mounted");
            Object[] inside = {"nsenter", "--mount", "--target", holder.pid()};
            Command decode = Command.of(inside, Ktrail.executable(), "decode", rec, "--format", "json");
            Command truncate = Command.of(inside, "sh", "-c", "truncate -s 0 \"$0\"/samples/*/*.cq4", rec);
            try (Running recorder = Command.of(inside, Ktrail.executable(), "record", "-o", rec, "-e", hotProbe())
                    .start()
                    .awaitRecording()) {
                Command.of(hits(), "calls", 1000).run().ok();
                Await.until(
                        "the hits to be stored",
                        () -> samples(decode.run().json(), "uprobe").size() == 1000);
                for (int round = 1; round <= 2; round++) {
                    truncate.run().ok();
                    Command.of(hits(), "calls", 150).run().ok();
                    long recoveries = round;
                    Await.until("the recovery", () -> lines(recorder, "recorded as a gap") == recoveries);
                }
                Command.of(hits(), "calls", 30).run().ok();
                recorder.stop().ok();
                assertThat(lines(recorder, "cannot store")).isEqualTo(2);
            }
            List<Map<String, Object>> lines = decode.run().ok().json();

            assertThat(samples(lines, "uprobe")).hasSizeBetween(30, 330);
            assertThat(samples(lines, "uprobe").size() + lost(lines)).isEqualTo(1330);
            assertThat(only(lines, "type", "gap")).allMatch(gap -> "store_failed".equals(gap.get("reason")));
        }
    }

    private static long lines(Running recorder, String text) {
        return recorder.stderr().lines().filter(line -> line.contains(text)).count();
    }
}
