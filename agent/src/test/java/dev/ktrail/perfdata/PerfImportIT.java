package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.output.export.PerfScript;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the real perf records of a process that the test starts, read by ktrail and by perf itself. */
@Tag("slow")
class PerfImportIT {
    private static final String LSEEK = "syscalls:sys_enter_lseek";
    private static final List<String> ORIGIN = List.of("-F", "comm,tid,cpu,time");

    @TempDir
    Path directory;

    private static Path seeker() {
        return Programs.compileC("interop/seeker.c", "-fno-omit-frame-pointer");
    }

    /** Perf leaves BPF programs and its build-id cache alone, which saves it a second. */
    private static List<Object> perf(Object output, String options, Object... workload) {
        return List.of(
                "perf",
                "record",
                "-qN",
                "--no-bpf-event",
                "-e",
                LSEEK,
                "-o",
                output,
                List.of(options.split(" ")),
                "--",
                seeker(),
                List.of(workload));
    }

    private Path record(String options, Object... workload) {
        Path file = directory.resolve("perf.data");
        Command.of(perf(file, options, workload)).run().ok();
        return file;
    }

    private static List<Long> offsets(List<Map<String, Object>> samples) {
        return samples.stream()
                .filter(sample -> ("tracepoint:" + LSEEK).equals(sample.get("probe")))
                .map(sample -> (Long) Json.map(sample.get("fields")).get("offset"))
                .toList();
    }

    private static List<Long> upTo(long count) {
        return LongStream.range(0, count).boxed().toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-z -g -k mono",
                "--threads -z",
                "--call-graph dwarf,64 -d --phys-data -W --intr-regs --all-cgroups --switch-events --sample-cpu -e cpu-clock/period=20000/"
            })
    void readsWhatPerfScriptReads(String options) {
        Path file = record(options, 300);

        List<Map<String, Object>> samples =
                Ktrail.run("decode", file, "--format", "json").ok().json("sample");

        assertThat(offsets(samples)).isEqualTo(upTo(300));
        assertThat(samples.stream().map(PerfScript::origin))
                .containsExactlyInAnyOrderElementsOf(PerfScript.lines(file, "-G", ORIGIN));
    }

    @Test
    void readsAPipeAsItComesOrWholeAndLeavesNoCopy() throws IOException {
        Path scratch = Files.createDirectory(directory.resolve("tmp"));
        String pipeline = "set -o pipefail; " + Guest.quote(perf("-", "-z", 300)) + " | tee pipe.data | \"$@\"";

        Result followed = Command.shell(
                        pipeline, Ktrail.executable(), "decode", "-", "--follow", "--until", "-0s", "--format", "json")
                .in(directory)
                .env("TMPDIR", directory.resolve("absent"))
                .run();
        Result twice = Command.shell(
                        "cat pipe.data | \"$@\"",
                        Ktrail.executable(),
                        "decode",
                        "-",
                        "--since",
                        "-1h",
                        "--format",
                        "json")
                .in(directory)
                .env("TMPDIR", scratch)
                .run();

        assertThat(offsets(followed.ok().json("sample"))).isEqualTo(upTo(300));
        assertThat(twice.ok().stdout()).isEqualTo(followed.stdout());
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void accountsForEveryHitOfAnOverflowingRing() {
        Path file = record("-m 1", 5000, "stall");

        Map<String, Object> info = Ktrail.json("info", file).getFirst();

        long samples = PerfScript.lines(file, ORIGIN).size();
        assertThat(samples).isLessThan(1000);
        assertThat(info).containsEntry("samples", samples);
        // The process's exit record may not fit either.
        assertThat((Long) info.get("lost")).isBetween(5000 - samples, 5001 - samples);
    }

    @Test
    void namesKernelFramesOnlyWithKallsyms() throws IOException {
        Path file = record("-g -e sched:sched_process_exit", 1);
        Path kallsyms = Files.write(directory.resolve("kallsyms"), Files.readAllBytes(Path.of("/proc/kallsyms")));

        assertThat(Ktrail.run("decode", file).ok().stdout())
                .contains("\t0xffffffff")
                .doesNotContain("do_exit");
        assertThat(Ktrail.run("decode", file, "--kallsyms", kallsyms).ok().stdout())
                .contains("\tdo_exit+0x");
    }

    @Test
    void givesWhatItCanOfACutFileAndOfAKilledPerf() throws IOException {
        Path file = record("-m 64", 300);
        byte[] whole = Files.readAllBytes(file);
        ByteBuffer header = ByteBuffer.wrap(whole).order(ByteOrder.LITTLE_ENDIAN);
        int dataEnd = (int) (header.getLong(40) + header.getLong(48));
        Path cut = Files.write(directory.resolve("cut"), Arrays.copyOf(whole, dataEnd / 2));
        // Until it finishes, perf has written neither the data's size nor the features.
        header.putLong(48, 0);
        Path killed = Files.write(directory.resolve("killed"), Arrays.copyOf(whole, dataEnd));

        Result ofCut = Ktrail.run("decode", cut, "--format", "json").expect(3);
        Result ofKilled = Ktrail.run("decode", killed, "--format", "json").expect(3);

        assertThat(ofCut.json("sample")).hasSizeBetween(100, 200);
        assertThat(ofCut.stderr()).contains("the records are cut short at byte " + dataEnd / 2 + " of " + dataEnd);
        assertThat(ofKilled.json("sample")).hasSize(300);
        assertThat(ofKilled.stderr()).contains("perf record did not finish");
    }

    @Test
    void readsAFileMuchLargerThanItsHeap() throws IOException {
        Path file = directory.resolve("large.data");
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            out.write(PerfFile.plain().asPipe());
            ByteBuffer sample =
                    ByteBuffer.wrap(PerfFile.sample(1, 5, 0, 0).build()).order(ByteOrder.LITTLE_ENDIAN);
            // It has no rounds, so nothing but the limits lets records go.
            for (long time = 1; time <= 3_000_000; time++) {
                out.write(FileFormat.array(sample.putLong(32, time)));
            }
        }

        Result info = Ktrail.command("info", file, "--format", "json")
                .env("KTRAIL_JAVA_OPTS", "-Xms64m -Xmx64m -Xmn8m")
                .run();

        assertThat(info.ok().json().getFirst()).containsEntry("samples", 3_000_000L);
    }
}
