package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A new user's first two commands, in a copy of the sources that was never built. */
@Tag("package")
class FreshCloneIT {
    @Test
    void oneCommandBuildsAndRecords(@TempDir Path folder) throws IOException {
        Path clone = Files.createDirectory(folder.resolve("my clone"));
        Command.shell("tar -C \"$1\" --exclude={.git,target,ktrail.data} -c . | tar -x", Ktrail.root())
                .in(clone)
                .run()
                .ok();

        Result recorded = Command.of(
                        "./ktrail", "record", "-e", Knock.probe(Knock.program()), "--", Knock.program(), 50)
                .in(clone)
                .unset("SUDO_USER")
                .timeout(Duration.ofMinutes(10))
                .run()
                .ok();
        assertThat(recorded.stderr()).contains("ktrail: building").contains("ktrail: recording");

        Result decoded = Command.of("./ktrail", "decode", "ktrail.data", "--format", "json")
                .in(clone)
                .run()
                .ok();
        assertThat(decoded.stderr()).isEmpty();
        assertThat(Knock.numbers(decoded.stdout())).isEqualTo(Knock.upTo(50));
    }
}
