package dev.ktrail.output.records;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.format.perf.RecordBytes.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.calls.HotCalls;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.testing.Json;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RecordPrinterTest {
    private static final long CALLCHAIN = 1 << 5;
    private static final long RAW = 1 << 10;
    private static final String FORMAT = """
            name: demo
            ID: 5
            format:
            \tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;
            \tfield:short delta;\toffset:8;\tsize:2;\tsigned:1;
            \tfield:char tag[2];\toffset:10;\tsize:2;\tsigned:0;
            \tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;
            \tfield:u64 big;\toffset:16;\tsize:8;\tsigned:0;
            \tfield:__rel_loc u16[] list;\toffset:24;\tsize:4;\tsigned:0;
            \tfield:void * beyond;\toffset:64;\tsize:8;\tsigned:0;
            """;

    @Example
    void printsAPairedCallWithNarrowedValues() {
        List<Batch> batches = new HotCalls()
                .enter(1_000, 1, 8, 0x9000, 0xdead00000001L, 7)
                .leave(357_000, 0, 8, 0x9000, 0xfffffff6L)
                .batches();

        assertThat(print(OutputFormat.TEXT, TimeRange.ALL, batches).lines().map(line -> line.substring(19)))
                .containsExactly(
                        ".000001000 [001] ?[7/8]  uprobe hot(a=1, b=7)",
                        ".000357000 [000] ?[7/8]  uretprobe hot(1, 7) = -10  356us");
        assertThat(json(TimeRange.ALL, batches).getLast()).isEqualTo(Json.object("""
                {"type":"sample","time":"2026-03-01T00:00:00.000357000Z","boot_id":"boot-a","mono_ns":"357000",
                 "cpu":0,"pid":7,"tid":8,"comm":null,"probe":"uretprobe:app:hot","function":"hot","offset":0,
                 "module":"app","args":{"a":1,"b":7},"fields":{},"retval":-10,"duration_ns":356000,"caller":null,
                 "stack":null}"""));
    }

    @Example
    void decodesEveryShapeOfTracepointFieldAndDropsContextMarkersFromStacks() {
        Map<String, Object> sample = json(
                        TimeRange.ALL, List.of(Runs.start(), tracepoint(), batch(SAMPLES, 0, tracepointHit())))
                .getFirst();

        assertThat(Json.map(sample.get("fields")))
                .containsEntry("delta", -3L)
                .containsEntry("tag", "ok")
                .containsEntry("path", "a\"\ufffd")
                .containsEntry("big", new BigInteger("18446744073709551615"))
                .containsEntry("list", List.of(1L, 65_535L))
                .containsEntry("beyond", null);
        assertThat(Json.maps(sample.get("stack")))
                .map(frame -> frame.get("address"))
                .containsExactly("0xffffffff81000010", "0x401000");
    }

    @Example
    void keepsARecordOfUnknownType() {
        byte[] unknown = new RecordBytes(77, 3).u64(0xab).trailer(7, 7, 5).build();

        assertThat(json(TimeRange.ALL, List.of(Runs.start(), batch(CHANGES, 0, unknown)))
                        .getFirst())
                .containsEntry("type", "unknown")
                .containsEntry("record_type", 77L)
                .containsEntry("body", "ab00000000000000");
    }

    @Example
    void showsExactlyTheGapsThatOverlapTheRangeWheneverTheyWereNoted() {
        Gap endedBefore = new Gap(Gap.Reason.PAUSED, SAMPLES, null, "a", null, 10L, null);
        Gap stillOpen = new Gap(Gap.Reason.CPU_OFFLINE, null, 1, null, null, 20L, null);
        List<Batch> batches = List.of(
                Runs.start(),
                Runs.note(CHANGES, 10, endedBefore),
                Runs.note(CHANGES, 20, stillOpen),
                Runs.note(CHANGES, 30, endedBefore.closedAt(30, null)),
                Runs.note(CHANGES, 300, new Gap(Gap.Reason.RING_FULL, SAMPLES, 0, null, 4L, 150L, 300L)),
                Runs.note(CHANGES, 400, new Gap(Gap.Reason.HANDOFF_FULL, SAMPLES, 0, null, 4L, 200L, 400L)));

        assertThat(json(new TimeRange(Runs.BOOT_WALL_NS + 100, Runs.BOOT_WALL_NS + 200), batches))
                .map(gap -> gap.get("reason"))
                .containsExactly("cpu_offline", "ring_full");
    }

    @Property(seed = "4", tries = 1500)
    void mutatedRecordsGiveValidLinesOrADamagedGap(@ForAll long seed) {
        Random random = new Random(seed);
        byte[][] records = {
            tracepointHit(),
            RecordBytes.poke(-4096, new byte[5], new byte[5]).trailer(7, 7, 5).build(),
            RecordBytes.ksymbol(-4096, 9, 2, false, "t").trailer(7, 7, 5).build(),
            RecordBytes.comm(7, 7, "sh").trailer(7, 7, 5).build(),
            new RecordBytes(random.nextInt(22), 0x4000)
                    .raw(new byte[8 * random.nextInt(16)])
                    .build()
        };
        for (int flips = 0; flips < 6; flips++) {
            byte[] record = records[random.nextInt(records.length)];
            record[random.nextInt(record.length)] = (byte) random.nextInt();
        }
        List<Batch> batches =
                List.of(Runs.start(), tracepoint(), batch(RecordStream.values()[random.nextInt(3)], 0, records));

        assertThat(json(TimeRange.ALL, batches)).isNotEmpty().allMatch(line -> line.containsKey("mono_ns"));
        assertThat(print(OutputFormat.TEXT, TimeRange.ALL, batches)).doesNotContainPattern("[\\p{Cc}&&[^\n\t]]");
    }

    @Property(seed = "5", tries = 40)
    void repeatedHitsPrintAsTheyWouldAlone(@ForAll long seed, @ForAll OutputFormat format) {
        Random random = new Random(seed);
        List<Batch> batches = new ArrayList<>(List.of(Runs.start(), tracepoint()));
        for (long startNs = 999_990_000; startNs < 1_000_020_000; startNs += 3000) {
            batches.add(flood(random, 0, startNs));
            batches.add(flood(random, 256 >> random.nextInt(2), startNs + random.nextInt(3000)));
            byte[] renamed = RecordBytes.comm(7, 7, "at" + startNs)
                    .trailer(7, 7, startNs + random.nextInt(3000))
                    .build();
            batches.add(batch(RecordStream.TASKS, 0, renamed));
            batches.add(new Batch.Mark(startNs + random.nextInt(3000)));
        }
        long sinceNs = Runs.BOOT_WALL_NS + 999_990_000 + random.nextInt(9000);
        TimeRange range = new TimeRange(sinceNs, sinceNs + 18_000);
        Context context = new Context();
        byte[] alone = Out.render(out -> Runs.decode(
                context,
                new Listener() {
                    @Override
                    public void record(PerfRecord record) {
                        new RecordPrinter(context, range, format, out).record(record);
                    }
                },
                batches));

        assertThat(print(format, range, batches)).isNotEmpty().isEqualTo(new String(alone, UTF_8));
    }

    @Example
    void aReturnEndsTheLastOfManyLikeEntries() {
        HotCalls calls = new HotCalls();
        byte[][] entries = new byte[9][];
        Arrays.setAll(
                entries,
                i -> RecordBytes.sample(1, 0x1000, 7, 8, 1000 + i)
                        .u64(2, 7, 1, 0x9000)
                        .build());
        List<Batch> batches = calls.add(batch(SAMPLES, 0, entries))
                .leave(2000, 0, 8, 0x9000, 0)
                .batches();

        assertThat(json(TimeRange.ALL, batches).getLast()).containsEntry("duration_ns", 992L);
    }

    /** Hits that mostly differ in time alone, and else in one byte of the stack or of a field. */
    private static Batch flood(Random random, int cpu, long startNs) {
        byte[] hit = tracepointHit();
        byte[][] hits = new byte[40][];
        for (int i = 0; i < hits.length; i++) {
            hit[new int[] {28, 56, 92}[random.nextInt(3)]] ^= (byte) (random.nextInt(12) == 0 ? 1 : 0);
            hits[i] = ByteBuffer.wrap(hit.clone())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putLong(32, startNs + 50L * i - random.nextInt(55))
                    .array();
        }
        return batch(SAMPLES, cpu, hits);
    }

    private static Batch tracepoint() {
        String attr = RecordBytes.attr(CALLCHAIN | RAW, 0);
        return Runs.note(
                CHANGES,
                0,
                new EventDefinition(
                        "t",
                        "tracepoint:x:demo",
                        EventDefinition.Kind.TRACEPOINT,
                        "x:demo",
                        0,
                        null,
                        List.of(),
                        null,
                        null,
                        FORMAT,
                        attr,
                        List.of(3L)));
    }

    private static byte[] tracepointHit() {
        return RecordBytes.sample(3, 0, 7, 7, 5)
                .u64(4, -128, 0xffffffff81000010L, -512, 0x401000)
                .u32(36)
                .u64(0)
                .u16(-3)
                .raw("ok".getBytes(UTF_8))
                .u32(4 << 16 | 28)
                .u64(-1)
                .u32(4 << 16 | 4)
                .raw(new byte[] {'a', '"', (byte) 0xff, 0})
                .u16(1)
                .u16(-1)
                .build();
    }

    private static List<Map<String, Object>> json(TimeRange range, List<Batch> batches) {
        return Json.lines(print(OutputFormat.JSON, range, batches));
    }

    private static String print(OutputFormat format, TimeRange range, List<Batch> batches) {
        Context context = new Context();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Out out = new Out(bytes);
        Runs.decode(context, new RecordPrinter(context, range, format, out), batches);
        out.flush();
        return bytes.toString(UTF_8);
    }
}
