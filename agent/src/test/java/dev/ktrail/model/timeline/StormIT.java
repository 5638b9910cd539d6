package dev.ktrail.model.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The unfiltered function tracer. Two emulated CPUs do not survive such storms reliably, so this boots one. */
@Kernels(Kernel.V6_12)
class StormIT {
    @GuestTest
    void theUnfilteredFunctionTracerIsOneLineAndLosesNothing(Kernel kernel) throws IOException {
        try (Guest guest = Guest.fresh(kernel).cpus(1).boot()) {
            Running recorder = guest.record("-o", "rec");
            recorder.awaitStderr("at the start");
            String whileOn = guest.sh("""
                    cd /sys/kernel/tracing
                    echo 0 > tracing_on
                    echo function > current_tracer
                    cat enabled_functions > /scratch/listed
                    date -u +%FT%T.%NZ
                    echo nop > current_tracer
                    """);
            recorder.awaitStdout("- storm");
            Result live = recorder.stop().ok();
            Path recording = guest.fetch("rec");
            List<String> listed = Files.readAllLines(guest.fetch("listed")).stream()
                    .map(line -> line.substring(0, line.indexOf(' ')))
                    .sorted()
                    .toList();

            assertThat(listed).hasSizeGreaterThan(40_000);
            assertThat(live.lines())
                    .filteredOn(line -> line.contains("by bash["))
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
            assertThat(Ktrail.run("hooks", recording, "--at", whileOn).ok().lines())
                    .hasSize(2);
            assertThat(Ktrail.json("hooks", recording)).isEmpty();
        }
    }
}
