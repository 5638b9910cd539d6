package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;

/**
 * Plays agents.sh, and checks that a capture of it answers as the recording does. Through scripts/capture-scenarios, the
 * capture then takes the place of the one that {@link AgentsScenarioTest} replays.
 */
@Tag("extended")
@Kernels({Kernel.V7_3, Kernel.V6_12})
class AgentsCaptureIT {
    /** The recorder on 6.12 gets no /proc/kcore, and so has only the text lists. */
    @GuestTest
    void aCaptureAnswersAsItsRecordingDoes(Kernel kernel) throws IOException {
        TestAgents.loader();
        String name = kernel.name().equals(Kernel.V7_3) ? "agents-tables.tsv" : "agents-lists.tsv";
        try (Guest guest = Guest.fresh(kernel).boot()) {
            Path tools = TestAgents.install(guest);
            Files.copy(kernel.module("guest/hooks/modules/kt_patch.c"), tools.resolve("kt_patch.ko"));
            guest.sh("bash "
                    + Guest.quote(
                            Programs.resource("guest/hooks/agents.sh"),
                            "/scratch/agents",
                            tools,
                            kernel.name().equals(Kernel.V7_3) ? "" : "no-kcore"));
            Scenario scenario = new Scenario(guest.fetch("agents"));
            CaptureWriter writer = new CaptureWriter(scenario);
            Path file = Files.writeString(Scratch.directory("capture").resolve(name), writer.text());

            assertThat(CaptureWriter.hookEvents(Capture.read(file).batches()))
                    .isNotEmpty()
                    .isEqualTo(CaptureWriter.hookEvents(writer.recorded()));
            if (Boolean.getBoolean("ktrail.capture")) {
                Files.writeString(
                        Ktrail.root().resolve("agent/src/test/resources/hooks").resolve(name),
                        // The same folder, whoever makes the capture.
                        writer.text().replace(Ktrail.dist().toString(), "/opt/ktrail"));
            }
        }
    }
}
