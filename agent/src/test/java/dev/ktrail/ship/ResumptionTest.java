package dev.ktrail.ship;

import static dev.ktrail.model.hooks.MadeUpKernel.TRAMPOLINES;
import static dev.ktrail.model.hooks.MadeUpKernel.numbered;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.query.Replay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shipper that seeks to its cursor sends just what one that had read everything would have sent from there. */
@Tag("slow")
class ResumptionTest {
    private static final long SECOND = 1_000_000_000;
    private static final long DAY_NS = 86_400 * SECOND;
    private static final Shipment.Options OPTIONS =
            new Shipment.Options(null, false, false, true, Duration.ofMinutes(1));

    /** A cursor of the uninterrupted pass, and how many messages that had sent by then. */
    private record Stop(Cursor cursor, int sent) {}

    @TempDir
    Path folder;

    private final List<String> whole = new ArrayList<>();
    private final List<Stop> stops = new ArrayList<>();
    private Recording recording;

    @Test
    void inARealCaptureOfAgents() {
        store(Capture.of("agents-tables").batches());

        assertResumesAtEvery(5);
    }

    @Test
    void withinAnActionOfManyMinutesAndAcrossARebootThatSetsTheClockBack() {
        List<Batch> batches = new ArrayList<>(run("boot-1", 20_000 * DAY_NS));
        batches.addAll(run("boot-2", 10_000 * DAY_NS));
        store(batches);
        assertThat(whole)
                .anyMatch(message -> message.contains("not_running"))
                .anyMatch(message -> message.matches(".*  \\d{3} pokes.*"));

        assertResumesAtEvery(12);

        Cursor last = stops.getLast().cursor();
        try (CursorStore cursors = cursorAt(last);
                BatchSource source = new Backlog(recording, cursors).read(Recording.Query.everything())) {
            assertThat(((Batch.RunStart) source.next()).run().bootId()).isEqualTo("boot-2");
            Batch batch = source.next();
            while (!(batch instanceof Batch.Mark)) {
                batch = source.next();
            }
            assertThat(((Batch.Mark) batch).timeNs()).isBetween(last.markNs() - 900 * SECOND, last.markNs());
        }
    }

    /** Hooks come and go, jump labels flip for seven minutes on end, and hooks come and go again. */
    private static List<Batch> run(String bootId, long wallNs) {
        MadeUpKernel kernel = new MadeUpKernel(2100, false).lists("", "");
        kernel.fact(new ClockPair(kernel.nowNs(), wallNs)).trampoline(TRAMPOLINES, "function_trace_call", false);
        hookAndUnhook(kernel);
        for (int flip = 0; flip < 2100; flip++) {
            kernel.poke(numbered(flip) + 8, "6690", "eb10").after(200);
        }
        hookAndUnhook(kernel.after(20_000));
        List<Batch> batches = new ArrayList<>(kernel.batches());
        long startNs = Capture.timeNs(batches.getFirst());
        batches.set(
                0, new Batch.RunStart(new RunStarted("h", bootId, "6.12", null, "test", 1, 2, startNs, wallNs, true)));
        return batches;
    }

    private static void hookAndUnhook(MadeUpKernel kernel) {
        for (int function = 1; function < 16; function++) {
            kernel.site(numbered(function), 0, TRAMPOLINES).after(20_000);
            kernel.site(numbered(function), TRAMPOLINES, 0).after(20_000);
        }
    }

    private void store(List<Batch> batches) {
        recording =
                Capture.store(batches, JournalSettings.of(folder.resolve("rec")).withSegmentBytes(16_384));
        ship(recording, null, whole, cursor -> stops.add(new Stop(cursor, whole.size())));
    }

    /** Also at each run's first stop, where the gap since the run before is at stake. */
    private void assertResumesAtEvery(int nth) {
        assertThat(stops).hasSizeBetween(5 * nth, 60 * nth);
        for (int index = 1; index < stops.size() - 1; index++) {
            Stop stop = stops.get(index);
            boolean runStarts =
                    !stop.cursor().run().equals(stops.get(index - 1).cursor().run());
            boolean runEnds =
                    !stop.cursor().run().equals(stops.get(index + 1).cursor().run());
            boolean restless = stop.cursor().markNs() - stop.cursor().calmNs() > 300 * SECOND;
            if (!runEnds && (runStarts || restless || index % nth == 0)) {
                List<String> rest = new ArrayList<>();
                try (CursorStore cursors = cursorAt(stop.cursor())) {
                    ship(new Backlog(recording, cursors), cursors.load(), rest, _ -> {});
                }
                assertThat(rest).as("from %s", stop).isEqualTo(whole.subList(stop.sent(), whole.size()));
            }
        }
    }

    private static void ship(Recording source, Cursor from, List<String> sent, Consumer<Cursor> moved) {
        Context context = new Context();
        Shipment shipment = new Shipment(context, OPTIONS, Resumption.of(source, from), into(sent), moved);
        new Replay(source).changesOnly().run(context, shipment);
    }

    private CursorStore cursorAt(Cursor cursor) {
        CursorStore cursors = new CursorStore(folder.resolve("state"), "a test");
        cursors.save(cursor);
        return cursors;
    }

    private static SendWindow into(List<String> sent) {
        return new SendWindow(
                messages -> messages.forEach(message -> sent.add(new String(message.json(), UTF_8))),
                false,
                (_, _) -> {});
    }
}
