package dev.ktrail.inventory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ktrail.linux.Lockdown;
import java.io.FileNotFoundException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class RefusalsTest {
    private Lockdown mode = Lockdown.INTEGRITY;
    private final Refusals refusals = new Refusals(() -> mode);
    private int opened;

    @Test
    void asksOnceForEachModeOfLockdown() {
        refuseThrice("Operation not permitted", "Operation not permitted");
        assertThat(opened).isEqualTo(1);
        mode = Lockdown.CONFIDENTIALITY;
        refuseThrice("Operation not permitted", "confidentiality lockdown");
        assertThat(opened).isEqualTo(2);
    }

    @Test
    void keepsAskingForWhatMayBeMountedLater() {
        refuseThrice("No such file or directory", "No such file");
        assertThat(opened).isEqualTo(3);
    }

    private void refuseThrice(String reason, String told) {
        for (int i = 0; i < 3; i++) {
            assertThatIOException()
                    .isThrownBy(() -> refusals.open(Path.of("/sys/kernel/debug/kprobes/enabled"), file -> {
                        opened++;
                        throw new FileNotFoundException(file + " (" + reason + ")");
                    }))
                    .withMessageContaining(told);
        }
    }
}
