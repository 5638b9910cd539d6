package dev.ktrail.model.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** The unfiltered function tracer. Two emulated CPUs do not survive such storms reliably, so this boots one. */
@Kernels(Kernel.V6_1)
@Tag("extended")
class StormIT {
    private static final int PORT = 19976;
    private static final String ADDRESS = "127.0.0.1:" + PORT;
    private static final String HOOKS = "ktrail_hooks{mechanism=\"ftrace\"}";
    private static final String HEAP = "jvm_memory_committed_bytes{area=\"heap\"}";

    @GuestTest
    void twoStormsAreTwoLinesAndAGapOnlyIfTheRingIsTooSmall(Kernel kernel) throws IOException {
        try (Guest guest = Guest.fresh(kernel).cpus(1).boot()) {
            guest.sh("echo 0 > /sys/kernel/tracing/tracing_on");
            losesNothingAndShowsNoStaleGauge(guest);
            overflows(guest);
        }
    }

    private static void losesNothingAndShowsNoStaleGauge(Guest guest) throws IOException {
        Running recorder = guest.record("-o", "rec", "--listen", ADDRESS, "--verify-interval", 0);
        Scrape.await(() -> scrape(guest), HOOKS, 0);
        String whileOn = guest.sh("""
                cd /sys/kernel/tracing
                echo function > current_tracer
                cat enabled_functions > /scratch/listed
                date -u +%FT%T.%NZ
                echo nop > current_tracer
                """);
        List<Map<String, Double>> scrapes = new ArrayList<>();
        Await.until("the model to catch up", () -> {
            scrapes.add(scrape(guest).series());
            return recorder.stdout().contains("- storm") && scrapes.getLast().containsKey(HOOKS);
        });
        assertThat(scrapes)
                .filteredOn(series -> series.get("ktrail_model_lag_seconds") > 12)
                .noneMatch(series -> series.containsKey(HOOKS));
        assertThat(Scrape.await(() -> scrape(guest), HOOKS, 0).series()).containsEntry("ktrail_capture_up", 1.0);
        double peak =
                scrapes.stream().mapToDouble(series -> series.get(HEAP)).max().orElseThrow();
        Await.until("the heap to shrink", () -> scrape(guest).series().get(HEAP) < peak / 2);
        Result live = recorder.stop().ok();
        Path recording = guest.fetch("rec");
        List<String> listed = Files.readAllLines(guest.fetch("listed")).stream()
                .map(line -> line.substring(0, line.indexOf(' ')))
                .sorted()
                .toList();

        assertThat(listed).hasSizeGreaterThan(35_000);
        assertThat(live.lines())
                // The tracer's own tracepoints may be switched too long after the storm to be folded into it.
                .filteredOn(line -> line.contains("by bash[") && !line.contains("tracepoint sched_"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("+ storm  ftrace on " + listed.size() + " functions"),
                        line -> assertThat(line).contains("- storm  ftrace on " + listed.size() + " functions"));
        assertThat(live.stdout()).doesNotContain("inferred");
        assertThat(Ktrail.run("timeline", recording).ok().stdout()).isEqualTo(live.stdout());
        assertThat(Ktrail.json("info", recording).getFirst())
                .containsEntry("lost", 0L)
                .containsEntry("gaps", 0L);
        assertThat(Ktrail.json("hooks", recording, "--at", whileOn).stream()
                        .map(hook -> String.valueOf(hook.get("function")))
                        .sorted())
                .isEqualTo(listed);
        assertThat(Ktrail.run("hooks", recording, "--at", whileOn).ok().lines()).hasSize(2);
        assertThat(Ktrail.json("hooks", recording)).isEmpty();
    }

    /** The recorder is stopped meanwhile, as if it never got the CPU, so the ring ends within the second storm. */
    private static void overflows(Guest guest) {
        Running recorder = guest.record("-o", "small", "--quiet", "--change-ring-size", "4M", "--verify-interval", 0);
        recorder.signal("STOP");
        guest.sh("cd /sys/kernel/tracing; echo function > current_tracer; echo nop > current_tracer");
        recorder.signal("CONT");
        Await.until(
                "the lists to be read again",
                () -> Ktrail.run("timeline", guest.fetch("small")).stdout().contains("during a gap"));
        recorder.stop().ok();
        Path recording = guest.fetch("small");

        assertThat(Ktrail.run("timeline", recording).ok().lines())
                .anyMatch(line -> line.contains("+ storm"))
                .anyMatch(line -> line.contains("- storm"))
                .anyMatch(line -> line.contains("ring_full"))
                .hasSizeLessThan(12);
        assertThat(Ktrail.json("hooks", recording)).isEmpty();
    }

    private static Scrape scrape(Guest guest) {
        return Scrape.metrics(guest, PORT);
    }
}
