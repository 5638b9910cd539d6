package dev.ktrail.output.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One real recording, of a program built here, exported in each format. */
@Tag("slow")
class ExportIT {
    private static final int CALLS = 50;

    private static Path seeker;
    private static Path recording;
    private static List<Map<String, Object>> samples;

    @TempDir
    Path directory;

    @BeforeAll
    static void record() {
        seeker = Programs.compileC("interop/seeker.c", "-fno-omit-frame-pointer");
        recording = Scratch.directory("export").resolve("rec");
        Ktrail.run(
                        "record",
                        "-o",
                        recording,
                        "--stacks",
                        "-e",
                        "uprobe:" + seeker + ":hot(a:s32,b:s32)",
                        "-e",
                        "uretprobe:" + seeker + ":hot",
                        "-e",
                        "tracepoint:syscalls:sys_enter_lseek",
                        "--",
                        seeker,
                        CALLS)
                .ok();
        samples = Ktrail.run("decode", recording, "--format", "json").ok().json("sample");
        assertThat(samples).hasSize(3 * CALLS);
    }

    private Path export(String format, Object... more) {
        Path file = directory.resolve("out");
        Ktrail.run("export", recording, "--to", format, "-o", file, List.of(more))
                .ok();
        return file;
    }

    @Test
    void aLongExportShowsProgressOnATerminalAndClearsIt() {
        Path many = directory.resolve("many");
        Ktrail.run("record", "-o", many, "-e", "tracepoint:syscalls:sys_enter_lseek", "--", seeker, 200_000)
                .ok();
        String export = Ktrail.executable() + " export " + many + " --to perf -o " + directory.resolve("out");

        // The interpreter makes it long on any machine.
        String shown = Command.of("script", "-qec", export, "/dev/null")
                .env("KTRAIL_JAVA_OPTS", "-Xint")
                .run()
                .ok()
                .stdout();

        assertThat(shown).containsPattern("ktrail: reading, \\d+%\r\033\\[K");
    }

    @Test
    void perfReadsTheSameSamples() throws IOException {
        Path file = export("perf");

        assertThat(PerfScript.lines(file, "-G", "-F", "comm,tid,cpu,time"))
                .isEqualTo(samples.stream().map(PerfScript::origin).toList());
        assertThat(PerfScript.lines(file, "-G").stream().filter(line -> line.contains("syscalls:sys_enter_lseek")))
                .hasSize(CALLS)
                .last()
                .asString()
                .contains("offset: 0x00000031");
        assertThat(Command.of("perf", "report", "-i", file, "--stdio", "--no-children", "-g", "none", "-n")
                        .run()
                        .ok()
                        .stdout())
                .contains("of event 'uprobe:" + seeker + ":hot'")
                .containsPattern("100.00% +50 +seeker +seeker +\\[\\.] hot");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void aRangeWithSymbolsComesBackWithArgumentsAndDurations() {
        Path file = export(
                "perf",
                "--with-symbols",
                "--since",
                samples.get(30).get("time"),
                "--until",
                samples.get(60).get("time"));

        List<Map<String, Object>> back =
                Ktrail.run("decode", file, "--format", "json").ok().json("sample");

        String[] keys = {"time", "boot_id", "cpu", "tid", "comm", "probe", "args", "fields", "retval", "duration_ns"};

        for (String key : keys) {
            assertThat(back)
                    .extracting(key)
                    .isEqualTo(samples.subList(30, 60).stream()
                            .map(line -> line.get(key))
                            .toList());
        }
        assertThat(PerfScript.lines(file, "-G", "-F", "comm,ip,sym"))
                .hasSize(30)
                .first()
                .asString()
                .matches("seeker \\w+ hot");
        assertThat(file.resolve("kcore_dir/kallsyms")).content().contains(" T vfs_read\n");
    }

    @Test
    void perfettoGetsASliceForEachCall() throws IOException {
        List<Map<String, Object>> events =
                Json.maps(Json.object(Files.readString(export("perfetto"))).get("traceEvents"));

        assertThat(events)
                .filteredOn(event -> "call".equals(event.get("cat")))
                .extracting("name", "args.a", "args.retval")
                .isEqualTo(LongStream.range(0, CALLS)
                        .mapToObj(i -> tuple("hot", i, i + 7))
                        .toList());
        assertThat(events)
                .filteredOn(event -> "syscalls:sys_enter_lseek".equals(event.get("name")))
                .hasSize(CALLS);
        assertThat(events)
                .filteredOn("name", "thread_name")
                .extracting("args.name")
                .contains("seeker");
    }

    @Test
    void foldsOneProbeToStdout() {
        Result folded =
                Ktrail.run("export", recording, "--to", "folded", "-o", "-", "--probe", "uprobe:" + seeker + ":hot");

        assertThat(folded.ok().lines())
                .singleElement()
                .asString()
                .startsWith("seeker;")
                .contains(";main;")
                .endsWith(";hot " + CALLS);
    }

    @Test
    void refusesWhatWouldLoseDataOrMislead() throws IOException {
        Path old = Files.writeString(directory.resolve("old"), "old");

        assertThat(Ktrail.run("export", recording, "--to", "perf", "-o", recording.resolve("x"))
                        .expect(2)
                        .stderr())
                .contains("lies inside it");
        assertThat(Ktrail.run("export", recording, "--to", "perf", "-o", "-")
                        .expect(2)
                        .stderr())
                .contains("name a file");
        assertThat(Ktrail.run("export", recording, "--to", "folded", "-o", old, "--probe", "kprobe:no")
                        .expect(2)
                        .stderr())
                .contains("tracepoint:syscalls:sys_enter_lseek");
        assertThat(Ktrail.run("info", recording, "--kallsyms", old).expect(2).stderr())
                .contains("has its own symbols");
        assertThat(old).hasContent("old");
    }

    @Test
    void leavesNothingBehindWhenTheDiskRefuses() {
        Result result = Command.shell(
                        "ulimit -f 4; exec \"$@\"",
                        Ktrail.executable(),
                        "export",
                        recording,
                        "--to",
                        "perf",
                        "-o",
                        directory.resolve("out"))
                .run();

        assertThat(result.expect(1).stderr()).contains("cannot write", "File too large");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void leavesNothingBehindWhenStopped() throws IOException {
        Path outputs = Files.createDirectory(directory.resolve("outputs"));
        Path fifo = directory.resolve("kallsyms");
        Command.of("mkfifo", fifo).run().ok();

        // It waits for symbols that never come.
        try (Running export = Ktrail.start(
                "export",
                Programs.resource("interop/older-listener.data"),
                "--kallsyms",
                fifo,
                "--to",
                "perfetto",
                "-o",
                outputs.resolve("out"))) {
            Await.until("the export has begun", () -> outputs.toFile().list().length > 0);
            assertThat(outputs.resolve("out")).doesNotExist();
            export.stop().expect(128 + 15);
        }
        assertThat(outputs).isEmptyDirectory();
    }
}
