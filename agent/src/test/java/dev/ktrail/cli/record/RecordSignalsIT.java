package dev.ktrail.cli.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who interrupts the command of a {@code record} that is the foreground job of a pty. */
@Tag("slow")
class RecordSignalsIT {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", "</dev/null >out 2>err"})
    void aKillAndCtrlCEachArriveOnce(String redirections) throws IOException {
        try (Running terminal = record(redirections)) {
            kill("INT", job(terminal));
            await("parent");
            terminal.signal("USR1");
            await("keyboard");
            assertThat(finish(terminal)).containsExactly("up", "parent", "keyboard");
        }
    }

    /** As from a program that relays Ctrl-C to the job on a pty of its own. */
    @Test
    void aKillOfTheWholeGroupArrivesOnce() throws IOException {
        try (Running terminal = record("2>err")) {
            kill("INT", -job(terminal));
            await("other");
            assertThat(finish(terminal)).containsExactly("up", "other");
        }
    }

    @Test
    void ctrlCFollowsACommandThatLeftTheGroup() throws IOException {
        try (Running terminal = record("2> >(exec cat >err)", "own-group")) {
            terminal.signal("USR1");
            await("parent");
            assertThat(finish(terminal)).containsExactly("up", "parent");
        }
    }

    private Running record(String redirections, Object... args) {
        Object[] shell = {"bash", "-c", "exec \"$@\" " + redirections, "bash"};
        Object[] record = {Ktrail.executable(), "record", "--", Programs.compileC("ops/interrupts.c"), "log"};
        Running terminal = Command.of(Programs.compileC("ops/terminal.c"), shell, record, args)
                .in(folder)
                .start();
        await("up");
        return terminal;
    }

    private List<String> finish(Running terminal) throws IOException {
        kill("TERM", job(terminal));
        terminal.await().ok();
        return log();
    }

    private void await(String line) {
        Await.until("the command to log " + line, () -> log().contains(line));
    }

    private List<String> log() throws IOException {
        return Files.readAllLines(folder.resolve("log"));
    }

    private static int job(Running terminal) {
        return Integer.parseInt(terminal.awaitStderr("job").replaceAll("\\D", ""));
    }

    private static void kill(String signal, int target) {
        Command.shell("kill -s $1 -- $2", signal, target).run().ok();
    }
}
