package dev.ktrail.output.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.calls.HotCalls;
import dev.ktrail.perfdata.Decoded;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Recordings that are hard to come by, made up and then judged by the real perf, which needs no privileges to read. */
class PerfExportTest {
    private static final long TRAMPOLINE = 0xffffffffc0001000L;
    private static final long SECOND = 1_000_000_000;

    @TempDir
    Path directory;

    private Path export(List<Batch> batches, TimeRange range) throws IOException {
        Path path = Files.createTempFile(directory, "perf", ".data");
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
            Context context = new Context();
            PerfExport export = new PerfExport(context, range, file);
            Runs.decode(context, export, batches);
            export.finish();
        }
        return path;
    }

    private static Batch change(RecordBytes record) {
        return RecordBytes.batch(RecordStream.CHANGES, 1, record.build());
    }

    private static RecordBytes poke(long timeNs, int value) {
        return RecordBytes.poke(TRAMPOLINE + 4, new byte[] {0}, new byte[] {(byte) value})
                .trailer(7, 7, timeNs);
    }

    private static RecordBytes trampoline(long timeNs, String name) {
        return RecordBytes.ksymbol(TRAMPOLINE, 200, 2, false, name).trailer(7, 7, timeNs);
    }

    private static Batch identity(long timeNs, String comm) {
        return Runs.note(RecordStream.CHANGES, timeNs, new ProcessIdentity(7, 7, comm, null, null, null, false, false));
    }

    private static TimeRange seconds(long since, long until) {
        return new TimeRange(Runs.BOOT_WALL_NS + since * SECOND, Runs.BOOT_WALL_NS + until * SECOND);
    }

    @Test
    void trimsInflatedRecords() throws IOException {
        List<Batch> batches = List.of(
                Runs.start(),
                identity(SECOND, "tool"),
                change(trampoline(SECOND, "ftrace_trampoline").u64(-1, -1, -1)),
                change(poke(2 * SECOND, 1).u64(-1, -1, -1)));

        assertThat(PerfScript.lines(export(batches, TimeRange.ALL), "--show-text-poke-events"))
                .containsExactly(
                        "tool 7 [001] 1.000000000: PERF_RECORD_KSYMBOL addr ffffffffc0001000 len 200 type 2 flags 0x0 name ftrace_trampoline",
                        "tool 7 [001] 2.000000000: PERF_RECORD_TEXT_POKE ffffffffc0001004 ftrace_trampoline+0x4 old len 1 new len 1",
                        "Old bytes: 00",
                        "New bytes: 01");
    }

    @Test
    void carriesNamesAndTrampolinesIntoARange() throws IOException {
        List<Batch> batches = List.of(
                Runs.start(),
                identity(SECOND, "tool"),
                change(trampoline(SECOND, "ftrace_trampoline")),
                change(poke(2 * SECOND, 1)),
                change(poke(3 * SECOND, 2)),
                change(poke(4 * SECOND, 3)));

        Path file = export(batches, seconds(3, 4));

        assertThat(PerfScript.pokes(file))
                .extracting("place", "newBytes")
                .containsExactly(tuple("ftrace_trampoline+0x4", "02"));
        assertThat(PerfScript.lines(file, "--show-text-poke-events"))
                .anyMatch(line -> line.startsWith("tool 7 [001] 3.0"));
    }

    @Test
    void joinsTheRunsOfOneBootAndShowsTheGap() throws IOException {
        List<Batch> batches = new ArrayList<>(new HotCalls()
                .enter(SECOND, 0, 7, 800, 1, 2)
                .add(change(trampoline(SECOND, "gone")))
                .batches());
        List<Batch> second = new HotCalls()
                .enter(6 * SECOND, 0, 7, 800, 3, 4)
                .add(Runs.note(
                        RecordStream.CHANGES,
                        5 * SECOND,
                        new DynamicSymbols(
                                new ReadTime(0, 0),
                                true,
                                List.of(new DynamicSymbols.Region(TRAMPOLINE, 100, 2, "found")))))
                .add(change(poke(7 * SECOND, 1)))
                .batches();
        second.set(0, Runs.start("boot-a", 5 * SECOND, Runs.BOOT_WALL_NS + 5 * SECOND));
        batches.addAll(second);

        Path file = export(batches, TimeRange.ALL);

        assertThat(PerfScript.lines(file, "-F", "time,event", "--show-lost-events"))
                .containsExactly(
                        "1.000000000: uprobe:app:hot:",
                        "5.000000000: PERF_RECORD_LOST lost 0",
                        "6.000000000: uprobe:app:hot:");
        assertThat(PerfScript.pokes(file)).extracting("place").containsExactly("found+0x4");
        assertThat(Decoded.of(file).ofType("gap")).extracting("reason").containsExactly("not_running");
    }

    @Test
    void takesOneBootAtATimeAndSaysHow() throws IOException {
        List<Batch> batches = List.of(
                Runs.start(),
                change(poke(5 * SECOND, 1)),
                Runs.start("boot-b", SECOND, Runs.BOOT_WALL_NS + 60 * SECOND),
                change(poke(2 * SECOND, 2)));

        assertThatThrownBy(() -> export(batches, TimeRange.ALL))
                .hasMessageEndingWith("--until 2026-03-01T00:01:00Z and --since 2026-03-01T00:01:00Z");
        assertThat(PerfScript.pokes(export(batches, seconds(0, 60))))
                .extracting("newBytes")
                .containsExactly("01");
        Path later = export(batches, seconds(60, 99));
        assertThat(PerfScript.pokes(later)).extracting("newBytes").containsExactly("02");
        assertThat(Decoded.of(later).lines())
                .extracting("boot_id", "time")
                .containsExactly(tuple("boot-b", "2026-03-01T00:01:01.000000000Z"));
    }

    @Test
    void countsAGapOnceThoughItIsToldOpenAndClosedAndByTheRing() throws IOException {
        Gap open = new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 1, null, 2L, SECOND, null);
        List<Batch> batches = List.of(
                Runs.start(),
                Runs.note(RecordStream.CHANGES, SECOND, open),
                change(new RecordBytes(2, 0).u64(1, 9).trailer(7, 7, 2 * SECOND)),
                Runs.note(RecordStream.CHANGES, 2 * SECOND, open.closedAt(2 * SECOND, 9L)));

        assertThat(PerfScript.lines(export(batches, TimeRange.ALL), "--show-lost-events"))
                .singleElement()
                .asString()
                .endsWith("[001] 2.000000000: PERF_RECORD_LOST lost 9");
    }

    private static Batch tracepoint(long id, String name, boolean withFormat) {
        String format = "name: " + name + "\nID: 50\nformat:\n"
                + "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                + "\tfield:int value;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: \"" + name + "=%d\", REC->value\n";
        // Type 2, config 50.
        String attr = "02000000800000003200000000000000"
                + RecordBytes.attr(1 << 10, 0).substring(32);
        return Runs.note(
                RecordStream.SAMPLES,
                0,
                new EventDefinition(
                        name,
                        "tracepoint:mod:" + name,
                        EventDefinition.Kind.TRACEPOINT,
                        "mod:" + name,
                        0,
                        null,
                        List.of(),
                        null,
                        null,
                        withFormat ? format : null,
                        attr,
                        List.of(id)));
    }

    @Test
    void keepsTracepointsApartThatShareAnIdOrLackAFormat() throws IOException {
        List<Batch> batches = new ArrayList<>(List.of(
                Runs.start(), tracepoint(1, "one", true), tracepoint(2, "two", true), tracepoint(3, "bare", false)));
        for (int id = 1; id <= 3; id++) {
            batches.add(RecordBytes.batch(
                    RecordStream.SAMPLES,
                    0,
                    RecordBytes.sample(id, 1, 7, 7, id)
                            .u32(12)
                            .u64(50)
                            .u32(10 * id)
                            .build()));
        }

        assertThat(PerfScript.lines(export(batches, TimeRange.ALL), "-F", "event,trace"))
                .containsExactly("mod:one: one=10", "mod:two: two=20", "tracepoint:mod:bare:");
    }

    @Test
    void writesAnEmptyRecordingThatPerfOpens() throws IOException {
        assertThat(PerfScript.lines(export(List.of(), TimeRange.ALL))).isEmpty();
    }
}
