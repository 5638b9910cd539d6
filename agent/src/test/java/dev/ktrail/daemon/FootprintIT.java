package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A daemon must not grow with what passes through it. */
@Tag("slow")
class FootprintIT {
    @TempDir
    Path dir;

    @Test
    void manyProcessesAndBpfLoadsLeaveHeapDescriptorsAndSeriesFlat() {
        Path rec = dir.resolve("rec");
        try (Running recorder = Ktrail.start("record", "-o", rec, "--listen", 0, "-e", hotProbe())
                .awaitRecording()) {
            Command.of(hits(), "processes", 10_000, "bpf", 2_000).run().ok();
            int port = Scrape.port(recorder);
            Set<String> series = Scrape.metrics(port).series().keySet();
            long heapKib = liveHeapKib(recorder);
            int descriptors = descriptors(recorder).size();
            Command.of(hits(), "processes", 100_000, "bpf", 10_000).run().ok();

            // Fifty bytes kept for each process, or five hundred for each load, would show.
            Await.until("the heap to settle", () -> liveHeapKib(recorder) - heapKib < 4096);
            // A segment that is being rolled, and a look into /proc, hold a few for a moment.
            assertThat(descriptors(recorder)).hasSizeLessThanOrEqualTo(descriptors + 8);
            assertThat(Scrape.metrics(port).series().keySet()).isEqualTo(series);
            recorder.stop().ok();
        }
        assertThat(Ktrail.json("info", rec).getFirst())
                .containsEntry("samples", 110_000L)
                .containsEntry("lost", 0L);
    }

    /** What is open, less the jars, which the JVM opens one by one as it first needs them. */
    private static List<String> descriptors(Running process) {
        return Command.shell("readlink /proc/$1/fd/* | grep -v '[.]jar$' || :", process.pid())
                .run()
                .ok()
                .lines();
    }

    /** After a full collection, as the JVM's own class histogram reports it. */
    private static long liveHeapKib(Running jvm) {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        String total = Command.of(jcmd, jvm.pid(), "GC.class_histogram")
                .run()
                .ok()
                .lines()
                .getLast();
        return Long.parseLong(total.substring(total.lastIndexOf(' ') + 1)) / 1024;
    }
}
