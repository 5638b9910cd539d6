package dev.ktrail.probe.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.probe.Samples;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Ports;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The life of definitions in this machine's tracefs, on a program that the test builds. */
@Tag("slow")
class DefinitionsIT {
    private static final String DYNAMIC_EVENTS = "/sys/kernel/tracing/dynamic_events";
    private static final int INT3 = 0xcc;

    private final Path directory = Scratch.directory("definitions");
    /** A hash and spaces would end or split a definition that held the path. */
    private final Path app = Binaries.copy(Binaries.app("-no-pie"), directory.resolve("my #1 app"));
    /** An offset that tells this test's definitions from those of others. */
    private final int mark = ThreadLocalRandom.current().nextInt(1 << 20, 1 << 30);

    private final String hot = "uprobe:" + app + ":hot";
    private final String probe = hot + "(a:s32,marked=+" + mark + "(arg0):u8)";

    /** Through another process: closing the file here would drop this one's lock. */
    private List<String> defined() {
        return Command.of("cat", DYNAMIC_EVENTS).run().ok().lines().stream()
                .filter(line -> line.contains("+" + mark + "("))
                .toList();
    }

    private Running recorder(Object... args) {
        return Ktrail.command("record", "--verify-interval", 0, args)
                .in(directory)
                .start()
                .awaitRecording();
    }

    private Running listener(String fifo) {
        Running running = Command.shell("mkfifo \"$1\"; exec \"$2\" - <> \"$1\"", fifo, app)
                .in(directory)
                .start();
        running.awaitStdout("ready");
        return running;
    }

    private void call(Running listener, String fifo, int number) {
        Command.shell("echo \"$2\" 1<> \"$1\"", fifo, number)
                .in(directory)
                .run()
                .ok();
        listener.awaitStdout("done " + number);
    }

    private long addressOfHot() {
        return Long.parseLong(
                Command.shell("nm \"$1\" | sed -n 's/ [Tt] hot$//p'", app)
                        .run()
                        .ok()
                        .stdout()
                        .strip(),
                16);
    }

    private static int byteAt(Running process, long address) throws IOException {
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + process.pid() + "/mem", "r")) {
            memory.seek(address);
            return memory.read();
        }
    }

    @Test
    void killedRecordersLeaveNothingArmedAndTheNextStartNothingDefined() throws IOException {
        long address = addressOfHot();
        try (Running listener = listener("in")) {
            int original = byteAt(listener, address);
            for (int round = 0; round < 20; round++) {
                try (Running recorder = recorder("-o", "killed", "-e", probe)) {
                    assertThat(byteAt(listener, address)).isEqualTo(INT3);
                    assertThat(defined()).hasSize(1);
                    recorder.stop("KILL");
                }
                Await.until("the breakpoint's removal", () -> byteAt(listener, address) == original);
            }
        }
        try (Running withoutProbes = recorder("-o", "killed")) {
            withoutProbes.stop().ok();
        }
        assertThat(defined()).isEmpty();
    }

    @Test
    void aRefusedFilterLeavesNothingDefined() {
        assertThat(Ktrail.command("record", "-o", "rec", "-e", probe, "--filter", "a = 4", "--", app)
                        .in(directory)
                        .run()
                        .expect(125)
                        .stderr())
                .contains("It can test a, marked");
        assertThat(defined()).isEmpty();
    }

    /** Neither has an event open, so the kernel would let both be removed. */
    @Test
    void aStartInAnotherPidNamespaceSparesALiveOwnersDefinitionAndAStrangers() throws IOException {
        Path plain = Binaries.copy(app, directory.resolve("plain"));
        String body = plain + ":0x" + Long.toHexString(addressOfHot() - 0x400000) + " marked=+" + mark + "(%di):u8";
        String strangers = "ktrail_mine/probe" + mark;
        Command.shell("echo \"$1\" >> \"$2\"", "p:" + strangers + " " + body, DYNAMIC_EVENTS)
                .run()
                .ok();
        try {
            try (DynamicEvents owner = new DynamicEvents()) {
                owner.define("p", body);
                Command.of(
                                "unshare",
                                "--pid",
                                "--fork",
                                "--mount-proc",
                                Ktrail.executable(),
                                "record",
                                "-o",
                                "rec",
                                "--",
                                "true")
                        .in(directory)
                        .run()
                        .ok();
                assertThat(defined()).hasSize(2);
            }
            assertThat(defined()).singleElement().asString().contains(strangers);
        } finally {
            Command.shell("echo \"$1\" >> \"$2\"", "-:" + strangers, DYNAMIC_EVENTS)
                    .run()
                    .ok();
        }
    }

    @Test
    void followsAReloadAndAnUpgradeAndRemovesWhatItNoLongerNeeds() throws IOException {
        Path config = directory.resolve("ktrail.yaml");
        String yaml = "store: {path: '" + directory.resolve("rec") + "'}\nlisten: 127.0.0.1:" + Ports.free()
                + "\nprobes:\n  - probe: '" + probe + "'\n    filter: a > %d\n";
        Files.writeString(config, yaml.formatted(100));
        assertThat(Ktrail.run("doctor", "--config", config).stdout()).contains("attaches; it has 1 site");
        assertThat(defined()).isEmpty();
        try (Running old = listener("old");
                Running recorder = recorder("--config", config)) {
            call(old, "old", 50);
            call(old, "old", 101);
            List<String> first = defined();
            Files.writeString(config, yaml.formatted(200));
            recorder.signal("HUP");
            recorder.awaitStderr("reloaded");
            Await.until(
                    "the old definition's removal",
                    () -> defined().size() == 1 && !defined().equals(first));
            call(old, "old", 102);
            call(old, "old", 201);
            Command.shell("cp \"$1\" next; mv next \"$2\"", Binaries.app("-DPADDING"), app)
                    .in(directory)
                    .run()
                    .ok();
            try (Running upgraded = listener("new")) {
                Await.until("the new file's probe", () -> Samples.resumed(directory.resolve("rec"), hot));
                call(upgraded, "new", 103);
                call(upgraded, "new", 202);
                call(old, "old", 203);
            }
            recorder.stop().ok();
        }
        assertThat(Samples.decode(directory.resolve("rec")).argument(hot, "a")).containsExactly(101L, 201L, 202L, 203L);
        assertThat(defined()).isEmpty();
    }
}
