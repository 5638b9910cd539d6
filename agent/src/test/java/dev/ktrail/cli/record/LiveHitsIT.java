package dev.ktrail.cli.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.time.Instant;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A recorder with a probe and no command, on a pty. */
@Tag("slow")
class LiveHitsIT {
    private static final Pattern DROPPED = Pattern.compile("(\\d+) hits were dropped from the output");

    /** Another test's copy is another file, so its calls are no hits here. */
    private static final Path PROGRAM = Programs.compileC("ops/calls.c", "-DLIVE_HITS");

    @TempDir
    private Path folder;

    @Test
    void aTerminalGetsHitsAsTheyComeAndAStalledOneLosesOnlyLinesThatAreCounted() {
        try (Running terminal = record()) {
            call(1);
            terminal.awaitStdout("uprobe first(value=0)");

            terminal.signal("STOP");
            call(5000);
            Instant tooOld = Instant.now().plusSeconds(3);
            Await.until(
                    "the hits to grow old",
                    () -> Instant.parse((String) info("to")).isAfter(tooOld));
            terminal.signal("CONT");
            terminal.awaitStdout("hits were dropped");
            String screen = stop(terminal);

            long dropped = DROPPED.matcher(screen)
                    .results()
                    .mapToLong(found -> Long.parseLong(found.group(1)))
                    .sum();
            long shown = screen.lines()
                    .filter(line -> line.contains("uprobe first("))
                    .count();
            assertThat(shown + dropped).isEqualTo(5001);
            assertThat(info("samples")).isEqualTo(5001L);
        }
    }

    @Test
    void noPrintTurnsThatOff() {
        try (Running terminal = record("--no-print")) {
            call(3);

            assertThat(stop(terminal)).contains("3 hits").doesNotContain("uprobe first(");
        }
    }

    private Running record(Object... options) {
        Object[] record = {Ktrail.executable(), "record", "-e", "uprobe:" + PROGRAM + ":first(value:s64)"};
        Running terminal = Command.of(
                        Programs.compileC("ops/terminal.c"), record, "--max-rate", 0, "--verify-interval", 0, options)
                .in(folder)
                .start();
        terminal.awaitStdout("ktrail: recording");
        return terminal;
    }

    private static void call(int times) {
        Command.of(PROGRAM, "first", times).run().ok();
    }

    private static String stop(Running terminal) {
        return terminal.stop("USR1").ok().stdout();
    }

    private Object info(String field) {
        return Ktrail.json("info", folder.resolve("ktrail.data")).getFirst().get(field);
    }
}
