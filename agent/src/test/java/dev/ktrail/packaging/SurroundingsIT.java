package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The distribution under limits and names that a JVM takes badly. */
@Tag("slow")
class SurroundingsIT {
    private static final Path PERF_DATA = Ktrail.root().resolve("agent/src/test/resources/compatibility/perf.data");

    @TempDir
    Path folder;

    @Test
    void readsUnderALimitOnAddressSpace() {
        Result limited = Command.shell("ulimit -v 4000000; \"$1\" decode \"$2\"", Ktrail.executable(), PERF_DATA)
                .in(folder)
                .run();

        assertThat(limited.ok().stdout())
                .isNotEmpty()
                .isEqualTo(Ktrail.run("decode", PERF_DATA).ok().stdout());
    }

    /** The probe is absent and the port is taken, so a path that is let through ends in another failure. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"$1\" record -e uprobe:./absent:f -o \"$bad\"",
                "cd \"$bad\"; \"$1\" record -e uprobe:./absent:f",
                "cd \"$bad\"; trap 'rm c' EXIT; echo 'store: rec' > c; \"$1\" record -e uprobe:./absent:f --config c",
                "\"$1\" report \"$2\" -o \"$bad.html\"",
                "\"$1\" export \"$2\" --to perf --with-symbols -o \"$bad.d\"",
                "\"$1\" ship \"$2\" --kafka 127.0.0.1:$3 --listen 127.0.0.1:$3 --topic t --state \"$bad\""
            })
    void refusesToWriteToAPathThatIsNotUtf8(String command) throws IOException {
        String script = """
                bad=$(printf 'r\\351c')
                mkdir "$bad"
                status=0
                (%s) || status=$?
                rmdir "$bad"
                exit $status
                """.formatted(command);
        try (ServerSocket broker = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Result result = Command.shell(script, Ktrail.executable(), PERF_DATA, broker.getLocalPort())
                    .in(folder)
                    .run();

            assertThat(result.expect(2).stderr()).contains("is not valid UTF-8");
        }
        assertThat(folder).isEmptyDirectory();
    }
}
