package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code record} does for its caller, its command and its directory. */
@Tag("slow")
class RecordCommandIT {
    /** Shows descriptors, signal state, environment and the bytes of an argument that is not UTF-8. */
    private static final String INSPECT = """
            look='ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; env | grep -v "^_=" | sort; printf %s "$1" | od -An -tx1'
            env -i PATH=/usr/bin:/bin LC_ALL=POSIX LANGUAGE=de nohup "$@" bash -c "$look" bash $'\\xff\\xc3\\xa9' 7</dev/null
            """;

    @TempDir
    Path dir;

    @Test
    void aCommandStartsAsItWouldWithoutKtrail() {
        Result alone = Command.shell(INSPECT).in(dir).run().ok();
        Result recorded = Command.shell(INSPECT, Ktrail.executable(), "record", "--")
                .in(dir)
                .run()
                .ok();

        assertThat(alone.lines()).contains("7", "LC_ALL=POSIX", "LANGUAGE=de", " ff c3 a9");
        // This JVM ignores glibc's two private signals, and INT too if it was started in the background.
        long neverIgnored = 0x180004002L;
        String ignored = alone.stdout().replaceFirst("(?s).*SigIgn:\t(\\w+).*", "$1");
        String expected = "%016x".formatted(Long.parseUnsignedLong(ignored, 16) & ~neverIgnored);
        assertThat(recorded.stdout()).isEqualTo(alone.stdout().replace("SigIgn:\t" + ignored, "SigIgn:\t" + expected));
    }

    @Test
    void theStatusIsTheCommandsAndAnExistingRecordingNeedsConsent() throws IOException {
        Path rec = dir.resolve("rec");
        assertThat(Ktrail.run("record", "-o", rec, "--", "no-such-command")
                        .expect(127)
                        .stderr())
                .contains("command not found");
        Ktrail.run("record", "-o", rec, "-e", "uprobe:" + Workloads.hits() + ":cold", "--", "true")
                .expect(125);
        assertThat(rec).doesNotExist();

        Path script = Files.writeString(dir.resolve("no-shebang"), Workloads.hits() + " calls $1; exit 42\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        Object[] record = {"record", "-o", rec, "-e", Workloads.hotProbe()};
        Ktrail.run(record, "--", script, 1).expect(42);
        assertThat(Ktrail.run(record, "--", script, 10).expect(2).stderr()).contains("--append", "--overwrite");
        Ktrail.run(record, "--append", "--", script, 100).expect(42);
        assertThat(Ktrail.json("info", rec).getFirst()).containsEntry("samples", 101L);
        Ktrail.run(record, "--overwrite", "--", script, 1000).expect(42);
        assertThat(Ktrail.json("info", rec).getFirst()).containsEntry("samples", 1000L);
    }

    @Test
    void aSignalGoesToTheCommand() {
        try (Running recorder = Ktrail.start(
                "record", "-o", dir.resolve("rec"), "--", Workloads.hits(), "say", "up", "await", "never")) {
            recorder.awaitStdout("up");
            assertThat(recorder.stop("INT").expect(130).stdout()).isEqualTo("up\n");
        }
    }

    /** A shell starts a background job with SIGINT ignored, which a JVM would honour. */
    @Test
    void aDaemonHoldsItsDirectoryTellsSystemdAndStopsOnAnIgnoredInterrupt() throws IOException {
        Path rec = dir.resolve("rec");
        Path socket = dir.resolve("notify");
        try (Running systemd =
                Command.of(Programs.compileC("capture/notify.c"), socket).start()) {
            systemd.awaitStdout("bound");
            try (Running daemon = Command.shell("trap '' INT; exec \"$@\"", Ktrail.executable(), "record", "-o", rec)
                    .env("NOTIFY_SOCKET", socket)
                    .env("WATCHDOG_USEC", 2_000_000)
                    .start()) {
                systemd.awaitStdout("READY=1");
                assertThat(daemon.stderr()).contains("ktrail: recording");
                systemd.awaitStdout("WATCHDOG=1");
                assertThat(Ktrail.run("record", "-o", rec, "--overwrite")
                                .expect(1)
                                .stderr())
                        .contains("another", rec.toString());
                daemon.stop("INT").ok();
                systemd.awaitStdout("STOPPING=1");
            }
        }
        Path foreign = Files.createDirectory(dir.resolve("foreign"));
        Path precious = Files.writeString(foreign.resolve("precious"), "mine");
        Ktrail.run("record", "-o", foreign, "--overwrite").expect(1);
        assertThat(foreign.toFile().list()).containsExactly("precious");
        assertThat(precious).hasContent("mine");
    }

    @Test
    void descriptorsAreWorkedOutBeforeAnythingIsAttached() {
        Path rec = dir.resolve("rec");
        Object[] record = {Ktrail.executable(), "record", "-o", rec, "-e", Workloads.hotProbe(), "--duration", "1ms"};
        String refusal = Command.shell("ulimit -n 70; exec \"$@\"", record)
                .run()
                .expect(1)
                .stderr();
        assertThat(refusal).containsPattern("need \\d+ file descriptors, and the limit is 70");
        assertThat(rec).doesNotExist();

        // The JVM would otherwise raise the soft limit itself.
        Command.shell("ulimit -S -n 70; exec \"$@\"", record)
                .env("KTRAIL_JAVA_OPTS", "-XX:-MaxFDLimit")
                .run()
                .ok();
    }

    @Test
    void wrongUsageIsNamed() {
        assertThat(Ktrail.command("record", "rec").in(dir).run().expect(2).stderr())
                .contains("'rec'", "-o");
        assertThat(Ktrail.command("record", "--filter", "a==1", "-e", "tracepoint:a:b")
                        .in(dir)
                        .run()
                        .expect(2)
                        .stderr())
                .contains("belongs to the -e before it");
        assertThat(Ktrail.command("record", "--pid", 5_000_000)
                        .in(dir)
                        .run()
                        .expect(1)
                        .stderr())
                .contains("no such process");
        assertThat(Ktrail.command("record", "--max-age", "6M")
                        .in(dir)
                        .run()
                        .expect(2)
                        .stderr())
                .contains("leaves the unit in doubt");
        assertThat(dir).isEmptyDirectory();
    }
}
