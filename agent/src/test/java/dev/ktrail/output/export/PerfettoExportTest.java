package dev.ktrail.output.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.model.calls.HotCalls;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.output.Out;
import dev.ktrail.testing.Json;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PerfettoExportTest {
    private static List<Map<String, Object>> export(List<Batch> batches, TimeRange range) {
        byte[] json = Out.render(out -> {
            Context context = new Context();
            PerfettoExport export = new PerfettoExport(context, range, out);
            Runs.decode(context, export.listener(), batches);
            export.finish();
        });
        return Json.maps(Json.object(new String(json, StandardCharsets.UTF_8)).get("traceEvents"));
    }

    private static List<Map<String, Object>> of(String category, List<Map<String, Object>> events) {
        return events.stream()
                .filter(event -> category.equals(event.get("cat")))
                .toList();
    }

    @Test
    void drawsCallsAsSlicesAndLoneHitsAsInstants() {
        HotCalls calls = new HotCalls()
                .enter(1_000, 0, 8, 800, 1, -2)
                .enter(2_000, 1, 8, 700, 3, 4)
                .leave(2_007, 1, 8, 700, 7)
                .leave(5_500, 0, 8, 800, -1)
                .leave(6_000, 0, 9, 100, 5)
                .enter(7_000, 0, 9, 100, 5, 6);

        List<Map<String, Object>> events = export(calls.batches(), TimeRange.ALL);

        assertThat(of("call", events))
                .extracting("ph", "name", "pid", "tid", "ts", "dur", "args.b", "args.retval")
                .containsExactly(
                        tuple("X", "hot", 7L, 8L, 2.0, 0.007, 4L, 7L), tuple("X", "hot", 7L, 8L, 1.0, 4.5, -2L, -1L));
        assertThat(of("hit", events))
                .extracting("ph", "tid", "ts")
                .containsExactly(tuple("i", 9L, 6.0), tuple("i", 9L, 7.0));
    }

    @Test
    void keepsWhatStraddlesTheRangeAndNothingOutsideIt() {
        HotCalls calls = new HotCalls();
        for (long start = 0; start < 50_000; start += 10_000) {
            calls.enter(start, 0, 8, 800, 0, 0).leave(start + 5_000, 0, 8, 800, 0);
        }
        calls.add(Runs.note(
                RecordStream.CHANGES,
                20_000,
                new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 1, null, 3L, 1_000L, 20_000L)));

        List<Map<String, Object>> events =
                export(calls.batches(), new TimeRange(Runs.BOOT_WALL_NS + 12_000, Runs.BOOT_WALL_NS + 32_000));

        assertThat(of("call", events)).extracting("ts").containsExactly(10.0, 20.0, 30.0);
        assertThat(of("gap", events))
                .extracting("name", "ts", "dur", "args.count")
                .containsExactly(tuple("gap: ring_full", 12.0, 8.0, 3L));
    }

    @Test
    void putsALaterBootAfterTheFirstWithTheGapBetween() {
        List<Batch> batches =
                new ArrayList<>(new HotCalls().leave(9_000, 0, 7, 800, 0).batches());
        List<Batch> second = new HotCalls().leave(2_000, 0, 7, 800, 0).batches();
        second.set(0, Runs.start("boot-b", 1_000, Runs.BOOT_WALL_NS + 50_000));
        batches.addAll(second);

        List<Map<String, Object>> events = export(batches, TimeRange.ALL);

        assertThat(of("hit", events)).extracting("ts").containsExactly(9.0, 51.0);
        assertThat(of("gap", events))
                .extracting("name", "ts", "dur")
                .containsExactly(tuple("gap: not_running", 9.0, 41.0));
    }

    /** A run in which functions f0, f1, … are hooked from 1 ms on and, all but the last, released from 5 s on. */
    private static List<Batch> hooking(int functions) {
        HookedKernel kernel = new HookedKernel(functions, i -> "f" + i);
        for (int i = 0; i < functions; i++) {
            kernel.hook(i, 1_000_000L + 1000L * i);
        }
        for (int i = 0; i < functions - 1; i++) {
            kernel.unhook(i, 5_000_000_000L + 1000L * i);
        }
        return kernel.until(9_000_000_000L);
    }

    @Test
    void drawsEachHookOnItsOwnLaneAndEachChangeAsAnInstant() {
        List<Map<String, Object>> events = export(hooking(2), TimeRange.ALL);

        assertThat(of("hook", events))
                .extracting("name", "ts", "dur", "args.removed")
                .containsExactly(
                        tuple("ftrace f0", 1000.0, 4_999_000.0, true), tuple("ftrace f1", 1001.0, 8_998_999.0, false));
        assertThat(of("hook", events)).extracting("tid").doesNotHaveDuplicates();
        assertThat(of("change", events))
                .extracting("ph", "args.type", "ts")
                .contains(
                        tuple("i", "hook_added", 1000.0),
                        tuple("i", "hook_added", 1001.0),
                        tuple("i", "hook_removed", 5_000_000.0));
    }

    @Test
    void foldsAStormIntoOneSlice() {
        assertThat(of("hook", export(hooking(1001), TimeRange.ALL)))
                .extracting("name")
                .containsExactly("ftrace on 1000 functions", "ftrace f1000");
    }
}
