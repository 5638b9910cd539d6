package dev.ktrail.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import org.junit.jupiter.api.Test;

/** Every integration test trusts these helpers to report failure. */
class CommandTest {
    @Test
    void keepsStatusAndBothOutputsApart() {
        Result result =
                Command.shell("echo \"$1\"; echo oops >&2; exit 7", "a b").run();
        assertThat(result).extracting("status", "stdout", "stderr").containsExactly(7, "a b\n", "oops\n");
        assertThatThrownBy(result::ok).hasMessageContaining("oops");
    }

    @Test
    void signalsReachTheProcess() {
        try (Running running = Command.shell("echo ready >&2; exec sleep 600").start()) {
            running.awaitStderr("ready");
            assertThat(running.stop().status()).isEqualTo(128 + 15);
        }
    }

    @Test
    void waitingForALineFailsWhenTheProcessEndsWithoutIt() {
        try (Running running = Command.shell("echo other >&2").start()) {
            assertThatThrownBy(() -> running.awaitStderr("ready")).hasMessageContaining("ended with status 0");
        }
    }

    @Test
    void jsonIntegersAreExact() {
        assertThat(Json.object("{\"a\":1,\"b\":18446744073709551615,\"c\":null}"))
                .containsEntry("a", 1L)
                .containsEntry("b", new BigInteger("18446744073709551615"))
                .containsEntry("c", null);
    }
}
