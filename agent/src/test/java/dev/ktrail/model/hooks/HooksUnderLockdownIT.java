package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import java.io.IOException;
import org.junit.jupiter.api.Tag;

/** The same scenario as under Secure Boot, less the test modules, which are not signed. */
@Tag("extended")
@Kernels(value = Kernel.V6_12, portable = true)
class HooksUnderLockdownIT extends HooksScenarioIT {
    @Override
    Scenario play(Kernel kernel) {
        return Scenario.ofHooks(kernel, "integrity");
    }

    @GuestTest
    void theRecorderAndTheHooksCommandAskOnceEach(Kernel kernel) throws IOException {
        assertThat(play(kernel).refusals()).hasSize(2).allMatch(line -> line.contains("debugfs"));
        assertThat(play(kernel).file("stderr")).doesNotContain(" is unavailable", " is unproven");
    }
}
